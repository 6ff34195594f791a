import pytest
from click.testing import CliRunner

from agv_core.errors import InputError
from agv_fleet.cli.main import agv
from agv_fleet.keys import read_key, write_key


def test_keygen_makes_private_keys_that_differ(tmp_path):
    files = [tmp_path / "one.key", tmp_path / "two.key"]
    for file in files:
        assert CliRunner().invoke(agv, ["keygen", str(file)]).exit_code == 0
        assert file.stat().st_mode & 0o777 == 0o600
    assert len({read_key(file) for file in files}) == 2


def test_a_key_is_never_overwritten(tmp_path):
    write_key(file := tmp_path / "fleet.key")
    key = read_key(file)
    with pytest.raises(InputError, match="already exists"):
        write_key(file)
    assert read_key(file) == key


@pytest.mark.parametrize(
    ("text", "mode", "cause"),
    [("ab" * 32, 0o640, "chmod 600"), ("hunter2", 0o600, "not a fleet key"), ("", 0o600, "not a fleet key")],
)
def test_a_weak_or_exposed_key_is_refused(tmp_path, text, mode, cause):
    (file := tmp_path / "fleet.key").write_text(text)
    file.chmod(mode)
    with pytest.raises(InputError, match=cause):
        read_key(file)

import pytest
from click.testing import CliRunner

from agv_comms.keyring import Keyring, Keys
from agv_comms.store import Store
from agv_core.errors import InputError
from agv_fleet.cli.deploy import key
from agv_fleet.cli.main import agv
from agv_fleet.keys import KeyFile, add_next_key, read_key, read_keys, rewrite_keys, write_key


def test_keygen_makes_private_keys_that_differ(tmp_path):
    files = [tmp_path / "one.key", tmp_path / "two.key"]
    for file in files:
        assert CliRunner().invoke(agv, ["keygen", str(file)]).exit_code == 0
        assert file.stat().st_mode & 0o777 == 0o600
    assert len({read_key(file) for file in files}) == 2


def test_a_key_is_never_overwritten(tmp_path):
    write_key(file := tmp_path / "fleet.key")
    before = read_key(file)
    with pytest.raises(InputError, match="already exists"):
        write_key(file)
    assert read_key(file) == before


@pytest.mark.parametrize(
    ("text", "mode", "cause"),
    [
        ("ab" * 32, 0o640, "chmod 600"),
        ("hunter2", 0o600, "not a fleet key"),
        ("", 0o600, "not a fleet key"),
        (f"next {'ab' * 32}", 0o600, "has one key"),
        (f"{'ab' * 32}\n{'cd' * 32}", 0o600, "has one key"),
        (f"{'ab' * 32}\nnext {'ab' * 32}", 0o600, "all different"),
    ],
)
def test_a_weak_or_exposed_key_is_refused(tmp_path, text, mode, cause):
    (file := tmp_path / "fleet.key").write_text(text)
    file.chmod(mode)
    with pytest.raises(InputError, match=cause):
        read_key(file)


def test_a_next_key_is_added_once_and_the_file_stays_private(tmp_path):
    write_key(file := tmp_path / "fleet.key")
    old = read_key(file)
    assert "has no next key" in str(CliRunner().invoke(key, ["switch", str(file)]).exception)
    assert CliRunner().invoke(key, ["add", str(file)]).exit_code == 0
    keys = read_keys(file)
    assert (keys.current, len(keys.next)) == (old, 32)
    assert "has a next key already" in str(CliRunner().invoke(key, ["add", str(file)]).exception)
    rewrite_keys(file, keys.changed_over())
    assert read_keys(file) == Keys(keys.next, None, (old,))
    assert list(tmp_path.iterdir()) == [file]


def test_a_running_peer_follows_its_file_but_not_into_a_bad_copy_or_another_fleet(tmp_path):
    write_key(file := tmp_path / "fleet.key")
    keyring, key_file = Keyring(read_key(file), Store({})), KeyFile(file)
    add_next_key(file)
    keys = read_keys(file)
    key_file.refresh(0.0, keyring)
    assert (keyring.held, key_file.problem) == (keys, None)
    for now, (text, problem) in enumerate([("12ab", "not a fleet key"), ("ab" * 32, "next start")], start=1):
        file.write_text(text)
        key_file.refresh(now, keyring)
        assert keyring.held == keys
        assert problem in key_file.problem

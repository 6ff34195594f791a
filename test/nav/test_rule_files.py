import pytest
from click.testing import CliRunner
from PIL import Image

from agv_core.errors import InputError
from agv_fleet.cli.rules import rules
from agv_fleet.rule_files import describe_rules, read_rules
from agv_nav.fuzzy.inference import Mamdani
from agv_nav.fuzzy.rules import DEFAULT, RANGE


def edited(folder, old, new):
    (file := folder / "rules.yaml").write_text(describe_rules(DEFAULT).replace(old, new, 1))
    return file


def test_what_is_printed_reads_back_and_is_drawn(tmp_path):
    (file := tmp_path / "rules.yaml").write_text(CliRunner().invoke(rules).output)
    assert vars(read_rules(file)) == vars(DEFAULT)
    assert CliRunner().invoke(rules, [str(file), "--picture", str(tmp_path / "rules.png")]).exit_code == 0
    assert Image.open(tmp_path / "rules.png").size == (960, 480)


def test_an_edited_rule_takes_effect(tmp_path):
    base = read_rules(edited(tmp_path, "ACCELERATE  ACCELERATE", "NUDGE NUDGE"))
    assert Mamdani(base).infer(RANGE, RANGE, RANGE, 0.0) == pytest.approx((0.5, 0.5))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("ACCELERATE  ACCELERATE", "NUDGE", r"line \d+, rules\[0\]: expected left, front"),
        ("ACCELERATE  ACCELERATE", "NUDGE NUGDE", "did you mean 'NUDGE'"),
        ("[0.1, 1]", "[0.1]", r"distances.NEAR\[0\]: expected \[value, degree\]"),
        ("format: 1", "format: 2", "upgrade"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=f"rules.yaml: .*{cause}"):
        read_rules(edited(tmp_path, old, new))

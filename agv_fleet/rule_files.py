"""A fuzzy rule base as a YAML file."""

from pathlib import Path

from agv_core.errors import InputError
from agv_core.files.document import Value, read_document
from agv_nav.fuzzy.rules import Rule, RuleBase, Shape

FORMAT = 1
VARIABLES = "distances", "speeds", "accelerations"
MAX_SETS, MAX_CORNERS, MAX_RULES = 9, 20, 10_000


def read_rules(file: Path) -> RuleBase:
    fields = read_document(file).fields((*VARIABLES, "rules"), ("format",))
    if "format" in fields:
        fields["format"].check_format(FORMAT)
    sets = {variable: _sets(fields[variable]) for variable in VARIABLES}
    rules = tuple(_rule(row) for row in fields["rules"].items(MAX_RULES))
    try:
        return RuleBase(**sets, rules=rules)
    except ValueError as error:
        raise InputError(str(error), file) from None


def describe_rules(base: RuleBase) -> str:
    """What `read_rules` reads back."""
    text = f"format: {FORMAT}\n"
    for variable in VARIABLES:
        text += f"{variable}:  # each set's corners, as [value, degree]\n"
        for name, shape in getattr(base, variable).items():
            text += f"  {name}: [{', '.join(f'[{at:.12g}, {degree:.12g}]' for at, degree in shape)}]\n"
    widths = [max(map(len, column)) for column in zip(Rule._fields, *base.rules, strict=True)]
    head, *rows = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (Rule._fields, *base.rules))
    return f"{text}rules:\n# {head}\n" + "".join(f"- {row}\n" for row in rows)


def _sets(value: Value) -> dict[str, Shape]:
    shapes = value.entries(MAX_SETS)
    return {name: tuple(map(_corner, shape.items(MAX_CORNERS))) for name, shape in shapes.items()}


def _corner(value: Value) -> tuple[float, float]:
    at, degree = value.numbers("value", "degree")
    return at, degree


def _rule(row: Value) -> Rule:
    if len(words := row.text().split()) != len(Rule._fields):
        raise row.error(f"expected {', '.join(Rule._fields)}")
    return Rule(*words)

"""Tables, as spreadsheets save them."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from agv_core.errors import InputError, unknown
from agv_core.files.text import parse_number, read_text, tidy

DELIMITERS = ",;\t"
HEADER_WITHIN = 20  # rows, which leaves room for a title
SLIP = 0.85  # how like an optional column a name must be, to count as a slip and not as one of the user's own
MAX_ROWS = 500_000
LINE = re.compile(r".*\n|.+")
FILLED_LINE = re.compile(r"\n(?=[\t ,;]*[^\t ,;\n])")  # but the first
AMBIGUOUS = re.compile(r"([-+\u2212]?[1-9]\d{0,2})[.,](\d{3})")
GROUPED = re.compile(r"[-+\u2212]?[1-9]\d{0,2}([., '\u202f])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")  # in thousands
DECIMAL = re.compile(r"[^.,]*\d(?:([.,])|(?:,\d{3})+(\.)|(?:\.\d{3})+(,))\d+")


@dataclass(frozen=True)
class Row:
    cells: dict[str, str]
    file: Path
    line: int
    decimal_mark: str | None = None  # of the whole table, if that shows which it is

    def error(self, cause: str, column: str = "") -> InputError:
        return InputError(cause, self.file, f"line {self.line}, {column}" if column else f"line {self.line}")

    def text(self, column: str) -> str:
        if not self.cells[column]:
            raise self.error("is empty", column)
        return self.cells[column]

    def number(self, column: str, least: float, most: float) -> float:
        text = self.text(column)
        if (mark := _decimal_mark(text)) is None and (found := AMBIGUOUS.fullmatch(text)):
            whole, fraction = found.groups()
            if not self.decimal_mark:
                raise self.error(
                    f"{text} could mean {whole}{fraction} or {whole}.{fraction}; write {whole}{fraction} or {text}0",
                    column,
                )
            mark = self.decimal_mark
        if GROUPED.fullmatch(text):
            text = "".join(character for character in text if character == mark or character not in "., '\u202f")
        try:
            return parse_number(text.replace(",", "."), least, most)
        except InputError as error:
            raise self.error(str(error), column) from None


def read_table(
    file: Path, columns: Sequence[str], optional: Sequence[str] = (), numbers: Sequence[str] = ()
) -> list[Row]:
    """The rows under a header that names these columns, in any order and letter case, among any of the user's own.

    The cells of an optional column that is absent are empty. The columns of `numbers` together show whether 1.500 is
    one and a half.
    """
    text = read_text(file)

    def fit(candidate: tuple[str, int, list[str]]) -> int:
        return len(set(columns).intersection(map(str.lower, candidate[2])))

    candidates = [(mark, *row) for mark in DELIMITERS for row in islice(_rows(text, mark, file), HEADER_WITHIN)]
    if not candidates or not fit(best := max(candidates, key=fit)):
        raise InputError(f"no header row with the columns {', '.join(columns)}", file)
    delimiter, header_line, header = best
    header = [name.lower() for name in header]
    _check_header(Row({}, file, header_line), header, columns, optional)
    if len(FILLED_LINE.findall(text)) - (header_line - 1) > MAX_ROWS:
        raise InputError(f"has more than the limit of {MAX_ROWS} rows", file)

    rows: list[Row] = []
    for line, cells in _rows(text, delimiter, file, strict=True):
        if line > header_line:
            row = Row(dict.fromkeys([*columns, *optional], "") | dict(zip(header, cells, strict=False)), file, line)
            if stray := [cell for i, cell in enumerate(cells) if cell and (i >= len(header) or not header[i])]:
                raise row.error(f"{stray[0][:80]!r} is under no column")
            rows.append(row)
    marks = {_decimal_mark(row.cells[column]) for row in rows for column in numbers} - {None}
    if not marks and delimiter != ";" and not any("," in row.cells[column] for row in rows for column in numbers):
        marks = {"."}  # semicolons come from the countries that write a decimal comma
    return [replace(row, decimal_mark=next(iter(marks))) for row in rows] if len(marks) == 1 else rows


def _decimal_mark(text: str) -> str | None:
    """The one that a number has beyond doubt."""
    found = None if AMBIGUOUS.fullmatch(text) else DECIMAL.fullmatch(text)
    return found[found.lastindex or 0] if found else None


def _rows(text: str, delimiter: str, file: Path, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        (line[0] for line in LINE.finditer(text)), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    try:
        for cells in reader:
            if any(cells := list(map(tidy, cells))):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"not a valid table: {error}", file, f"line {reader.line_num}") from None


def _check_header(row: Row, header: Sequence[str], columns: Sequence[str], optional: Sequence[str]) -> None:
    missing, unused = ([column for column in group if column not in header] for group in (columns, optional))
    for name in header:
        is_near = get_close_matches(name[:80], missing) or get_close_matches(name[:80], unused, cutoff=SLIP)
        if name not in (*columns, *optional) and is_near:
            raise row.error(unknown("column", name, missing + unused))
    if missing:
        raise row.error(f"missing column {missing[0]!r}")
    if repeated := [column for column in (*columns, *optional) if header.count(column) > 1]:
        raise row.error(f"column {repeated[0]!r} is given twice")

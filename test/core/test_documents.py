import json
from pathlib import Path

import pytest

from agv_core.errors import InputError
from agv_core.files.document import parse_document

FILE = Path("layout.json")


@pytest.mark.parametrize("name", ["dock \N{PACKAGE}", "\\ud83d\\udce6", "\\\N{PACKAGE}\N{PACKAGE}", "Tor/ä"])
def test_whatever_json_escapes_is_read_back(name):
    assert parse_document(json.dumps({name: name}), FILE).entries(1)[name].text() == name


def test_half_an_emoji_is_refused_with_its_line():
    with pytest.raises(InputError, match="line 2: not valid JSON"):
        parse_document('{"a": "\\uD83D\\uDCE6",\n"b": "\\ud83d"}', FILE)

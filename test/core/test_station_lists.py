import pytest

from agv_core.errors import InputError
from agv_core.files.station_lists import Spot, read_stations
from agv_core.site import StationKind


def read(tmp_path, text):
    (tmp_path / "stations.csv").write_text(text, encoding="utf-8")
    return read_stations(tmp_path / "stations.csv")


def test_a_list_from_a_spreadsheet(tmp_path):
    text = "\ufeffHall 2\n\nName;X;Y;Kind;Heading\n倉庫;1,5;\u22122,125;;3,14\n007;4;5;CHARGER;\n"
    assert read(tmp_path, text) == {
        "倉庫": Spot((1.5, -2.125), heading=3.14),
        "007": Spot((4, 5), StationKind.CHARGER),
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "has 0 stations"),
        ("a,1,2\na,3,4", "line 3: 'a' is also the name on line 2"),
        ("a,1,2,parkng", "did you mean 'parking'"),
        ("a,1,2,,90", "heading: must be from"),
        ('"a\nb",1,2', "has a line break"),
        ("a,1,2\nb,3,4\nc,5,7\nSumme,9,13", "line 5: is the total"),
    ],
)
def test_a_mistake_is_refused_with_its_place(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, "name,x,y,kind,heading\n" + rows)

import pytest

from agv_core.errors import InputError
from agv_core.files.tables import read_table


def read(tmp_path, text):
    file = tmp_path / "table.csv"
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return [
        (row.text("name"), row.number("time", 0, 1e6)) for row in read_table(file, ("name", "time"), numbers=["time"])
    ]


@pytest.mark.parametrize(
    "text",
    [
        "name,time\nÅ 1,1.5\n007,20\n",
        "\ufeffName;TIME\r\nÅ 1;1,5\r\n007;20\r\n",
        "time\tremarks\tname\n1.5\turgent, fragile\tÅ 1\n20\t\t007",
        'Orders, week 12\n\n name , time ,\n\n"Å 1", "1,5",\n,,\n007,20,\n\n',
        "sep=;\nname;time\rÅ 1;1.5\r007;2e1\r",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == [("Å 1", 1.5), ("007", 20)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row with the columns name, time"),
        ("name,tmie\na,1", "line 1: unknown column 'tmie'; did you mean 'time'?"),
        ("name\na", "line 1: missing column 'time'"),
        ("name,time,time\na,1,2", "line 1: column 'time' is given twice"),
        ("name,time\n\na,soon", "line 3, time: expected a number, found 'soon'"),
        ("name,time\na", "line 2, time: is empty"),
        ("name,time\na,-1", "line 2, time: must be from 0"),
        ("name,time\na,1,5", "line 2: '5' is under no column"),
        ("name;time\na;1,200", "line 2, time: 1,200 could mean 1200 or 1.200"),
        ("name;time\na;1.200\nb;30", "line 2, time: 1.200 could mean 1200 or 1.200; write 1200 or 1.2000"),
        ("name;time\na;1,5\nb;2.5\nc;1,200", "line 4, time: 1,200 could mean"),
        ("name;time\na;1.2.5", "expected a number"),
        ('name,time\n"a,1\nb,2', "not a valid table"),
        ("name,time\nÅ,1".encode("cp1252"), "line 2: not UTF-8 text"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(InputError) as caught:
        read(tmp_path, text)
    assert "table.csv" in str(caught.value)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("name,time\na,1.500", [1.5]),
        ("name;time\na;0,5\nb;1,500\nc;1.500\nd;12.500,25", [0.5, 1.5, 1500, 12500.25]),
        ('name,time\na,0.5\nb,1.500\nc,"1,500"\nd,"12,500.25"', [0.5, 1.5, 1500, 12500.25]),
        ("name;time\na;1\u00a0500\nb;1 002,5\nc;0,125", [1500, 1002.5, 0.125]),
    ],
)
def test_the_whole_table_shows_which_mark_is_the_decimal_one(tmp_path, text, times):
    assert [time for _, time in read(tmp_path, text)] == times


def test_a_name_reads_the_same_however_its_accents_and_spaces_are_written(tmp_path):
    assert read(tmp_path, "name,time\nA\u030a\u00a01,2") == [("\u00c5 1", 2)]

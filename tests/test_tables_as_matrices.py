"""Matrices saved from spreadsheets."""

import datetime

import openpyxl
import pytest
from test_awkward import read

from cladebench import CladebenchError, MatrixSettings, read_matrix
from cladebench.formats.matrix_writers import written_rows

TAXA = ("Alpha", "Beta", "Gamma", "Delta", "Eps", "Zeta")
ROWS = ["00101", "01100", "11010", "10011", "11001", "00011"]
HEADER = "taxon,c1,c2,c3,c4,c5\n"


def body(before="", after="", names=TAXA):
    """The rows, with text round each in which {} is its number."""
    return "".join(
        f"{before.format(n)}{name},{','.join(row)}{after.format(n)}\n"
        for n, (name, row) in enumerate(zip(names, ROWS, strict=True), 1)
    )


def turned(corner, names):
    columns = zip(names, zip(*ROWS, strict=True), strict=True)
    return "\n".join([",".join([corner, *TAXA]), *(",".join([n, *cells]) for n, cells in columns)])


@pytest.mark.parametrize(
    ("source", "note"),
    [
        ("two-headers.csv", "line 2, which numbers the characters"),
        ("number-column.csv", "the column of row numbers, 'No.'"),
        ("title-with-comma.csv", "line 2 is read as the header"),
        (HEADER + body(), "line 1 is read as the header"),
        (body(), "no header: line 1 is the taxon 'Alpha'"),
        ("Fishes,1,2,3,4,5\n" + body(), "line 1 is read as the header"),
        ("Taxon name,A,B,C,D,E\n" + body(), "line 1 is read as the header"),
        ("1,2,3,4,5\n" + body(), "line 1 is read as the header"),
        ("Table 1, after Owen,,,,\n\n" + body(), "the title on line 1"),
        (",1,2,3,4,5\n" + HEADER + body(), "line 2 is a second header"),
        ("No.," + HEADER + body("{},"), "the column of row numbers"),
        ("," + HEADER + body(","), "line 1 is read as the header"),
    ],
)
def test_layouts_and_the_note_on_each(source, note):
    matrix = read(source)
    assert (matrix.taxa, written_rows(matrix)) == (TAXA, ROWS)
    assert note in "; ".join(matrix.notes)


@pytest.mark.parametrize("form", ["Taxon_{}", "Species {}", "taxon{}", "OTU {}", "tip_{}"])
@pytest.mark.parametrize("marks", ["123456", "ABCDEF"])
def test_no_first_taxon_is_taken_for_a_header(form, marks):
    names = tuple(map(form.format, marks))
    assert read(body(names=names)).taxa == names


def test_short_and_missing_headers():
    assert read("no-header.csv").taxa == tuple(f"Taxon_{n}" for n in range(1, 7))
    assert written_rows(read("short-header.csv")) == [row[:3] for row in ROWS]
    assert read("a,3,0,2,1\nb,0,1,2,3\nc,1,1,0,0\n").taxa == ("a", "b", "c")


@pytest.mark.parametrize("first", ["Fishes,1,2,3", "taxon,0,1,0", "Fishes,7,3,9,2"])
def test_a_first_row_in_doubt_needs_the_setting(first):
    text = "\n".join([first, *(name + ",0" * first.count(",") for name in "abcd")])
    with pytest.raises(CladebenchError, match=r"line 1 .*--header or --no-header"):
        read(text)
    assert read(text, header=True).taxa == tuple("abcd")
    assert read(text, header=False).taxa == (first.split(",")[0], *"abcd")


@pytest.mark.parametrize(
    "source",
    [
        "transposed.csv",
        turned("", "12345"),
        turned("taxon", [f"Char {n}" for n in range(5)]),
        turned("Character", ["Horn", "Tail", "Fin", "Gill", "Jaw"]),
        turned("", ["horn shape", "tail", "fin rays", "gill", "jaw"]),
    ],
)
def test_a_transposed_table_needs_the_setting(source):
    with pytest.raises(CladebenchError, match="--transpose"):
        read(source)
    matrix = read(source, transpose=True)
    assert (matrix.taxa, written_rows(matrix)) == (TAXA, ROWS)
    assert read(source, transpose=False).cells.shape == (5, 6)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("total-row.csv", "line 8: 'Total'"),
        (HEADER + body() + "Summe,3,3,2,3,4", "line 8: 'Summe' holds the sums"),
        (HEADER + "Weight,1,1,2,1,1\n" + body(), "line 2: 'Weight'"),
        (HEADER + "Owen,1,2,3,4,5\n" + body(), "line 2 .* second header"),
        (HEADER + body() + "taxon,1,2,3,4,5", "line 8: 'taxon'"),
        (body(after=",{}"), "character 6 numbers the rows.*--exclude"),
        (HEADER[:-1] + ",Total\n" + body(after=",2"), "'Total'.*--exclude"),
        ("Alpha,0,0,1,0\n" + body().partition("\n")[2], "line 1: taxon 'Alpha' has 4 cells"),
        (HEADER + body().replace("Beta,0", "Beta,-1"), r"cell 1 \(c1\).*\(12\) into -12"),
    ],
)
def test_what_is_not_a_taxon_or_a_character_is_refused(source, message):
    with pytest.raises(CladebenchError, match=message):
        read(source)


@pytest.fixture
def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Table S1"])
    book.active.append(["taxon", 1, 2.0, "jaw"])
    for row in (["Naïve", 0, 1.0, "0&1"], ["b", "0", "-", 1], ["c", None, 2, 0], ["d", 1, 1, None]):
        book.active.append(row)
    book.active.merge_cells("A1:D1")
    book.active.merge_cells("C6:D6")
    book.create_sheet("empty")
    return book


def saved(workbook, folder, **settings):
    workbook.save(folder / "m.xlsx")
    return read_matrix(folder / "m.xlsx", MatrixSettings(**settings))


def test_a_workbook(workbook, tmp_path):
    matrix = saved(workbook, tmp_path)
    assert (matrix.taxa, matrix.labels) == (("Naïve", "b", "c", "d"), {2: "jaw"})
    assert written_rows(matrix) == ["01{01}", "0-1", "?20", "111"]
    assert "row 2 is read as the header" in matrix.notes[1]
    workbook["empty"]["A1"] = "notes"
    assert saved(workbook, tmp_path).notes[0] == "the sheet 'Sheet' is read; not used: empty"
    workbook["empty"].append(["a", 0, 1])
    with pytest.raises(CladebenchError, match="'Sheet', 'empty' with --sheet"):
        saved(workbook, tmp_path)
    assert saved(workbook, tmp_path, sheet="Sheet").taxa == matrix.taxa
    (tmp_path / "m.xlsx").write_bytes((tmp_path / "m.xlsx").read_bytes()[:-40])
    with pytest.raises(CladebenchError, match="the workbook cannot be read"):
        read_matrix(tmp_path / "m.xlsx")


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (datetime.date(2020, 1, 2), "row 4: taxon 'b', cell 1: .*turn 1/2 into a date"),
        ("=B3", "the formula in B4 has no saved result"),
        (0.5, "'0.5' is not one cell"),
    ],
)
def test_workbook_cells_that_are_not_states(workbook, tmp_path, value, message):
    workbook.active["B4"] = value
    with pytest.raises(CladebenchError, match=message):
        saved(workbook, tmp_path)

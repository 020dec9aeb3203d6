"""Files in the forms of real ones that are easily misread, and others of the same kinds."""

from pathlib import Path

import numpy as np
import pytest

from cladebench import CladebenchError, MatrixSettings, read_matrix
from cladebench.core.matrix import as_ranges
from cladebench.core.names import match_taxa
from cladebench.formats.matrices import parse_matrix, read_taxon_names
from cladebench.formats.matrix_writers import nexus_matrix, written_rows

AWKWARD = Path(__file__).parent / "awkward"
TAXA = ("Alvora", "Brenix", "Caldus", "Dorvia", "Elmops")
ROWS = ["000000", "010120", "112101", "122111", "221011"]
BODY = "".join(f"{name} {row}\n" for name, row in zip(TAXA, ROWS, strict=True))
TNT = f"xread\n6 5\n{BODY};\n"


def nexus(more="", form='symbols="012"', body=BODY):
    head = f"#NEXUS\nbegin data;\ndimensions ntax=5 nchar=6;\nformat {form};\nmatrix\n"
    return f"{head}{body};\nend;\n{more}"


def read(source, **settings):
    """From the name of an awkward file, or from a text."""
    if "\n" in source:
        return parse_matrix(source, MatrixSettings(**settings))
    return read_matrix(AWKWARD / source, MatrixSettings(**settings))


def assumed(matrix):
    """The ordered characters, the excluded ones, and the weights other than 1."""
    weights = {c + 1: w for c, w in enumerate(matrix.weights.tolist()) if w != 1}
    return *(as_ranges(np.flatnonzero(x)) for x in (matrix.ordered, matrix.excluded)), weights


@pytest.mark.parametrize(
    "source",
    [
        *("tnt-block-name-own-line.tnt", "labels-in-second-block.nex", "format-abbreviated.nex"),
        *("format-gap-abuts.nex", "stray-nul.nex", "taxset-typo.nex"),
        nexus(form='dat=stand sym="0~2" miss=?gap=-inter=no items=(states)'),
        nexus(form="symbols=“012”"),
        nexus().replace("dimensions ntax=5 nchar=6", "dim ntaxa=5 nch=6").replace("matrix", "mat"),
        nexus(body=BODY.replace(" ", "[a comment alone parts these]")),
        nexus(body=BODY.replace("Brenix", "Bre[a][b]nix")),
        nexus("begin sets; charset far = 7-9; charset; end;"),
        nexus("begin assumptions; typeset spare = ord: 99; end;"),
        nexus("begin assumptions; link characters = gone; end;"),
        nexus("begin notes; text text='never closed; end;"),
        nexus("begin trees; tree t = (1,(2,"),
        nexus("Exclude the fossils for a quicker run.\nType locality: unknown\nIn 1998\n"),
        nexus("begin asumptions; options deftype=unord; end;"),
        nexus("begin paup; charpartition p = ordered: 1-3,\n unordered: 4-6; end;"),
        nexus("begin paup; hsearch; exclude 99; wtset * w = 2: 1; end; ctype ord: 1;"),
        nexus("begin paup; pset gapmode=newstate; end;"),
        f"/* xread 1 1; */ xread 'a /* title' /* b */ 6 5\n{BODY}/* c; */;",
        f"xread 6 5 &[num]\n{BODY.replace('0 ', '0').replace('12', '1' + chr(10) + '2')};",
        "xread 6 5\n&[num]\n"
        + "".join(f"{name}\n{row[:2]}\n{row[2]}\n" for name, row in zip(TAXA, ROWS, strict=True))
        + "&[num]\n"
        + "".join(f"{name}\n{row[3:]}\n" for name, row in zip(TAXA, ROWS, strict=True))
        + ";",
        TNT + "proc/;\nccode + 1;",
    ],
)
def test_the_plain_matrix_is_read_whole(source):
    matrix = read(source)
    assert (matrix.taxa, written_rows(matrix), assumed(matrix)) == (TAXA, ROWS, ("", "", {}))


def test_other_awkward_cells_and_names():
    assert written_rows(read("binary.nex")) == ["000000", "010110", "111101", "111111", "111011"]
    assert written_rows(read("items-states.nex")) == ["0101", "0110", "1021", "1200"]
    assert written_rows(read("nexml.xml")) == list("01010")
    assert read("comment-in-name.nex").taxa == ("Alvora__prima", *TAXA[1:])
    assert read("names-differ-by-underscore.nex").taxa[:2] == ("Alvora", "Alvora_")
    labels = read("labels-in-second-block.nex").labels
    assert labels == dict(enumerate(["horn", "tail", "fin", "scale", "gill", "jaw"]))
    assert "'Brenyx'" in read("taxset-typo.nex").notes[0]
    assert read(TNT + "cnames {0 horn;;\ncomments 2 {0 1 seen;\n{0 2 lost;;").labels == {0: "horn"}


def test_a_spare_underscore_matters_only_where_it_parts_two_taxa():
    assert match_taxa(["a_", "a", "b__c"], ["a", "b c", "a_"], "") == [2, 0, 1]
    with pytest.raises(CladebenchError, match="only the tree has a_"):
        match_taxa(["a_", "a"], ["a", "b"], "")
    assert read("names-differ-by-underscore.nex", delete="Alvora_").deleted == ("Alvora_",)


@pytest.mark.parametrize(
    ("source", "ordered", "excluded", "weights"),
    [
        ("tnt-decimal-weight.tnt", "6", "", {1: 2, 2: 2, 3: 2, 4: 2, 5: 2, 6: 7.4}),
        ("tnt-decimal-weight-no-digit.tnt", "6", "", {6: 0.5}),
        ("tnt-comment.tnt", "2-3", "", {}),
        ("tnt-comment-semicolon.tnt", "", "", {}),
        ("tnt-ccode-after-search.tnt", "", "1", {}),
        ("all-stride.nex", "1 3", "", {}),
        ("comment-in-number.nex", "", "12", {}),
        ("slash-only.nex", "", "1-2", {}),
        (TNT + "ccode /2 .1;", "", "", {1: 2, 2: 2}),
        (TNT + "ccode /2.;", "", "", dict.fromkeys(range(1, 7), 2)),
        (TNT + "xmult: hits 5; ccode + 0; xmult=; ccode + 1;", "1", "", {}),
        (nexus("begin paup; exclude 1; exclude/only 2 3; include 3; end;"), "", "2", {}),
        (nexus("begin paup; end\nbegin paup; ctype ord: 2; end;"), "2", "", {}),
    ],
)
def test_assumptions(source, ordered, excluded, weights):
    assert assumed(read(source)) == (ordered, excluded, weights)


OVERRIDES = {
    "--unordered": {"unordered": "all"},
    "--include": {"include": "all"},
    "--weights": {"weights": {"all": 1}},
    "--restore": {"restore": "Alvora"},
}


@pytest.mark.parametrize(
    ("source", "cause", "option"),
    [
        ("ordering-outside-block.nex", "line 13: 'ctype' is outside", "--unordered"),
        ("ordering-misspelt-block.nex", "line 14: .*ASUMPTIONS", "--unordered"),
        ("ordering-misspelt-command.nex", "line 14: 'typset'", "--unordered"),
        ("unknown-link.nex", "line 15: .*'M9'", "--unordered"),
        (nexus("exclude 2;"), "line 13", "--include"),
        (nexus("delete Alvora Brenix;"), "line 13", "--restore"),
        (nexus("wtset * w = 2: 1\nbegin paup; end;"), "line 13", "--weights"),
        (nexus("begin paup\nexclude 2; end;"), "line 14", "--include"),
        (nexus("begin paup; end\nexclude 2;"), "line 14", "--include"),
        (nexus("begin trees; exset * e = 2; end;"), "TREES", "--include"),
        (nexus("begin asumptions; options deftype=ord; end;"), "'options'", "--unordered"),
        (nexus("begin paup; exlude 2; end;"), "'exlude'", "--include"),
        (nexus("begin paup; wieghts 2: 1; end;"), "'wieghts'", "--weights"),
        (nexus("begin paup; chartype ord: 1; end;"), "'chartype'", "--unordered"),
        (nexus("begin paup; ord 1-3; end;"), "'ord'", "--unordered"),
        (nexus("begin paup; log start\nctype ord: 1; end;"), "line 14.*lacks its", "--unordered"),
        (nexus("begin sets; charset a = 1\nexset * e = 2; end;"), "lacks its", "--include"),
        (nexus("begin tnt; ccode + 1; end;"), "ccode", "--unordered"),
        (nexus("begin paup; charset a = 9; exclude a; end;"), "9 is outside 1-6", "--include"),
        (nexus("begin paup; taxset a = Brenyx; delete a; end;"), "Brenyx", "--restore"),
        (nexus("begin paup; weights 1/2: 3; end;"), "'/2", "--weights"),
        (nexus("begin paup; weights 1,5: 3; end;"), "WEIGHTS", "--weights"),
        (nexus("begin paup; exclude 1.5; end;"), "'1.5'", "--include"),
        (nexus("begin paup; wtset * w (vector) = 10 1 1 1 1; end;"), "5 values", "--weights"),
        (nexus("begin paup; exset * e (vector) = 000200; end;"), "only 0 and 1", "--include"),
        (nexus("begin paup; assume typeset=none; end;"), "no TYPESET", "--unordered"),
        (TNT + "ccode + 1.2.3;", "'1.2.3'", "--unordered"),
        (TNT + "ccode /1,5 2;", "'/1,5'", "--weights"),
        (TNT + "ccode /1e2 2;", "'/1e2'", "--weights"),
        (TNT + "ccode /7.4;", "no characters follow", "--weights"),
        (TNT + "ccode ] {skull};", "no xgroup", "--include"),
        (TNT + "cccode + 1;", "line 9: 'cccode'", "--unordered"),
        (TNT + "hold 10\nccode ] 1;", "line 10: ccode is inside", "--include"),
        (TNT + "xgroup =0 1\nccode + 1;", "ccode is inside", "--unordered"),
        (TNT + "cnames {0 horn\nccode + 1;", "ccode is inside", "--unordered"),
        (TNT + "taxcode - Brenyx;", "Brenyx", "--restore"),
        ("ccode + 1;\n" + TNT, "line 1: .*before the matrix", "--unordered"),
    ],
)
def test_what_cannot_be_placed_is_refused_until_a_setting_overrides_it(source, cause, option):
    with pytest.raises(CladebenchError, match=f"{cause}.*{option}"):
        read(source)
    matrix = read(source, **OVERRIDES[option])
    assert assumed(matrix) == ("", "", {}) and not matrix.deleted
    assert matrix.notes[-1].startswith("not used: line")


def test_an_override_must_cover_the_characters_in_doubt():
    assert assumed(read("ordering-outside-block.nex", ordered="1 3"))[0] == "1 3"
    with pytest.raises(CladebenchError, match='must cover "1 3"'):
        read("ordering-outside-block.nex", ordered="1 2")


def test_names_alone_need_no_override():
    assert read_taxon_names(AWKWARD / "ordering-outside-block.nex") == TAXA


def test_a_nine_far_above_the_other_states():
    with pytest.raises(CladebenchError, match=r"character 1, .*--nine missing.*--nine state"):
        read("nine-for-missing.nex")
    for meaning, row in {"missing": "?00000", "gap": "-00000", "state": "900000"}.items():
        matrix = read("nine-for-missing.nex", nine=meaning)
        assert written_rows(matrix) == [row, *ROWS[1:]]
        assert written_rows(parse_matrix(nexus_matrix(matrix))) == [row, *ROWS[1:]]
    assert "--nine missing" in read("nine-for-missing.nex", unordered="1").notes[0]
    assert not read("nine-for-missing.nex", exclude="1").notes


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("square-polymorphism.nex", r"line 7: .*\[01\] is a comment in NEXUS"),
        ("letters-undeclared.nex", r"\(0123456789\); declare it .* SYMBOLS or EQUATE$"),
        ("dna-with-morphology.nex", "mixes DNA with discrete states"),
        (nexus(body=BODY.replace("Brenix", "Brenix sp.")), "a name with spaces needs quotes"),
        (nexus(body=BODY.replace("010120", "01012")), "has 5 cells, but 6 are declared$"),
        (nexus(form="interleave", body=BODY.replace("0120", "[0 1]120")), r"\[0 1\] is a comment"),
        (nexus(form="items=average"), "ITEMS=average is not supported"),
        (nexus("begin characters; dimensions nchar=2; charlabels a b; end;"), "has no MATRIX"),
        (nexus("begin notes; text='open; end; begin paup; exclude 1; end;"), "never closed"),
        (TNT + "/* open\nccode + 1;", "line 9: the comment .* never closed"),
    ],
)
def test_a_message_gives_the_real_cause(source, message):
    with pytest.raises(CladebenchError, match=message):
        read(source)

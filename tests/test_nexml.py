import dendropy
import pytest

from cladebench import CladebenchError, parse_trees
from cladebench.formats.matrices import parse_matrix
from cladebench.formats.matrix_writers import written_rows

FORMAT = """<format><states id="s">
<state id="s1" symbol="1" label="long"/><state id="s0" symbol="0" label="short"/>
<state id="s2" symbol="2"/>
<polymorphic_state_set id="both" symbol="10"><member state="s0"/><member state="s1"/>
</polymorphic_state_set>
<uncertain_state_set id="gap" symbol="-"/>
<uncertain_state_set id="any" symbol="11"><member state="both"/><member state="s2"/>
</uncertain_state_set></states>
<char id="x" states="s" label="horn"/><char id="y" states="s"/></format>"""
CELLS = """<row id="r1" otu="a"><cell char="y" state="both"/><cell char="x" state="s0"/></row>
<row id="r2" otu="b"><cell char="y" state="gap"/></row>
<row id="r3" otu="c"><cell char="x" state="any"/><cell char="y" state="s1"/></row>"""
SEQS = """<row id="r1" otu="a"><seq>0 10</seq></row><row id="r2" otu="b"><seq>?-</seq></row>
<row id="r3" otu="c"><seq>11 1</seq></row>"""
TREE = """<trees id="ts" otus="o"><tree id="t" xsi:type="nex:IntTree">
<node id="r"/><node id="1" otu="a"/><node id="2" otu="b"/><node id="3" otu="c"/>
<edge id="e1" source="r" target="1"/><edge id="e2" source="r" target="2"/>
<edge id="e3" source="r" target="3"/></tree></trees>"""


def document(content):
    return f"""<?xml version="1.0" encoding="ISO-8859-1"?>
<nex:nexml xmlns:nex="http://www.nexml.org/2009" xmlns="http://www.nexml.org/2009"
 xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><otus id="o">
<otu id="a" label="Naïve &amp; co"/><otu id="b" label="b"><meta property="x:y"/></otu><otu id="c"/>
</otus>{content}</nex:nexml>"""


def characters(rows, kind="StandardCells"):
    head = f'<characters id="m" otus="o" xsi:type="nex:{kind}">'
    return f"{head}{FORMAT}<matrix>{rows}</matrix></characters>"


@pytest.mark.parametrize("block", [characters(CELLS), characters(SEQS, "StandardSeqs")])
def test_cells_and_labels(block):
    matrix = parse_matrix(document(block))
    assert matrix.taxa == ("Naïve & co", "b", "c")
    assert written_rows(matrix) == ["0{01}", "?-", "{012}1"]
    assert (matrix.labels, matrix.state_labels[0]) == ({0: "horn"}, {0: "short", 1: "long"})


def test_sequences_beside_the_characters_are_marked():
    matrix = parse_matrix(document(characters("", "DnaSeqs") + characters(CELLS)))
    assert (matrix.unsupported, written_rows(matrix)[0]) == ({0: "DNA", 1: "DNA"}, "??0{01}")


@pytest.mark.parametrize("as_sequences", [False, True])
def test_what_dendropy_writes(as_sequences):
    rows = ["01?", "0-1", "221", "111" if as_sequences else "1{01}(12)"]
    given = dendropy.DataSet.get(
        data='#NEXUS\nbegin data; dimensions ntax=4 nchar=3; format symbols="012" gap=- missing=?;'
        "matrix\n'a b' {}\nc {}\nd {}\ne {}\n; end;\n".format(*rows)
        + "begin trees; tree t = (('a b':1,c:2)90:0.5,d:3,e:4); end;",
        schema="nexus",
    )
    text = given.as_string("nexml", markup_as_sequences=as_sequences)
    assert written_rows(parse_matrix(text)) == [row.replace("(12)", "{12}") for row in rows]
    tree = parse_trees(text)[0].with_taxa(("a b", "c", "d", "e"))
    assert tree.split_lengths() == {0b1110: 1, 0b0010: 2, 0b0100: 3, 0b1000: 4, 0b1100: 0.5}


def test_a_tree_without_lengths_gets_none():
    (tree,) = parse_trees(document(TREE))
    assert (tree.taxa, tree.lengths) == (("Naïve & co", "b", "c"), None)
    with pytest.raises(CladebenchError, match="do not make one tree"):
        parse_trees(document(TREE.replace('<edge id="e1" source="r" target="1"/>', "")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (document(characters(CELLS.replace('"x" state="s0"', '"y" state="s0"'))), "scored twice"),
        (document(characters(CELLS.replace('otu="c"', 'otu="b"'))), "'b' has two rows"),
        (document(characters(CELLS.replace("s0", "s7"))), "refers wrongly to 's7'"),
        (document(characters(SEQS.replace("?-", "?"))), "'b' has 1 cells, but 2"),
        (document(characters(CELLS))[:-20], "the XML cannot be read"),
        (document(TREE), "has no characters"),
        ("<html></html>", "not NeXML"),
    ],
)
def test_faults(text, message):
    with pytest.raises(CladebenchError, match=message):
        parse_matrix(text)

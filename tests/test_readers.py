import contextlib
from dataclasses import replace

import dendropy
import numpy as np
import pytest
from helpers import FISHES, ROOT, measured_tree, random_matrix, rows_of
from hypothesis import given, settings
from hypothesis import strategies as st

from cladebench import CladebenchError, MatrixSettings, parse_trees, read_matrix
from cladebench.core.consensus import Consensus
from cladebench.core.tree import members
from cladebench.formats.matrices import parse_matrix
from cladebench.formats.matrix_writers import nexus_matrix, phylip_matrix, tnt_matrix, written_rows
from cladebench.formats.tree_writers import consensus_nexus, newick

ROWS = ["01{01}", "0-1", "?20", "111"]


def nexus(body, form="", more="", size="ntax=4 nchar=3"):
    head = f"#NEXUS\nbegin data;\ndimensions {size};\nformat {form};\nmatrix\n"
    return f"{head}{body}\n;\nend;\n{more}"


PLAIN = "a 01{01}\nb 0-1\nc ?20\nd 111"
SAME = {
    "plain": nexus(PLAIN),
    "wrapped": nexus("a 01\n(0,1)\nb 0 [note [nested]] -\n1\n'c' ? 2 0 d 111"),
    "interleaved": nexus("a 01\nb 0-\nc ?2\nd 11\n\na {0 1}\nb 1\nc 0\nd 1", "interleave"),
    "matched": nexus("a 01X\nb .*1\nc N20\nd 1.1", 'matchchar=. equate="X=(01)" gap=* missing=N'),
    "lettered": nexus("a ab{ab}\nb A-B\nc ?ca\nd bbb", 'symbols="a b c"'),
    "transposed": "#NEXUS begin taxa; dimensions ntax=4; taxlabels a b c d; end; begin characters;"
    "dimensions nchar=3; format transpose; matrix\nx 00?1\ny 1-21\nz (01)101\n; end;",
    "tnt": "xread 'a title'\n3 4\na 01[01]\nb 0-1\nc ?20\nd 111\n;\nproc/;",
    "tnt blocks": "xread 3 4\n&[num]\na 01\nb 0-\nc ?2\nd 11\n&[num]\nd 1\na [01]\nb 1\nc 0\n;",
    "phylip": "4 3\na 01{01}\nb 0-1\nc ?20\nd 111\n",
    "csv": 'taxon,x,y,z\na,0,1,"{0,1}"\nb,0,-,1\nc,?,2,0\nd,1,1,1\n',
    "csv from R": '"","taxon","x","y","z"\n1,a,0,1,0&1\n2,b,0,-,1\n3,c,NA,2,0\n4,d,1,1,1\n',
    "tsv": "a\t0\t1\t0&1\nb\t0\t-\t1\nc\tNA\t2\t0\nd\t1\t1\t1\n",
}
TREES = [
    "((a_b:1,c:2):3,(d,(e)),'f');",
    "[&R] (('a b',c)95,((d,e),f));",
    "#NEXUS begin trees; translate 1 a_b, 2 c, 3 d, 4 e, 5 f; tree x = [&U] ((1,2),5,(3,4)); end;",
    "tread 'trees'\n(4 ((0 1 )(2 3 )));\nproc-;",
]


@pytest.mark.parametrize("name", SAME)
def test_every_layout_gives_the_same_matrix(name):
    matrix = parse_matrix(SAME[name])
    assert (matrix.taxa, written_rows(matrix)) == (tuple("abcd"), ROWS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(tmp_path, encoding, ending):
    text = nexus(PLAIN.replace("a 0", "'Naïve l''os' 0"))
    (tmp_path / "m.txt").write_bytes(text.replace("\n", ending).encode(encoding))
    matrix = read_matrix(tmp_path / "m.txt")
    assert (matrix.taxa[0], written_rows(matrix)) == ("Naïve l'os", ROWS)


@pytest.mark.parametrize(
    "text",
    [
        nexus(
            PLAIN,
            more="begin assumptions; typeset * t = ord: 2; wtset * w = 3: 1; exset * e = 3; end;",
        ),
        nexus(
            PLAIN,
            more="begin assumptions; options deftype=ord; typeset * t = unord: 1-.\\2; end;"
            "begin paup; charset last = 3; weights 3: 1; exclude last; end;",
        ),
        nexus(
            PLAIN, more="begin mrbayes; ctype ordered: 2; exclude 3; end; begin paup; wts 3:1; end;"
        ),
        SAME["tnt"].replace("proc", "ccode + 1 * /3 0 * ] 2;\nproc"),
        SAME["tnt"].replace("proc", "xgroup =0 (ord) 1 =1 2; cc + {ord} * /3 0 * ] {1};\nproc"),
    ],
)
def test_assumptions_in_each_dialect(text):
    matrix = parse_matrix(text)
    assert matrix.ordered.tolist() == [False, True, False]
    assert (matrix.weights * matrix.active).tolist() == [3, 1, 0]


def test_overrides_and_what_cannot_be_analysed(tmp_path):
    more = "begin assumptions; usertype m = 2 0 1 . 1 2 .; typeset * t = m: 2; exset * e = 1; end;"
    path = tmp_path / "m.nex"
    path.write_text(nexus(PLAIN + "\ne 000", more=more, size="ntax=5 nchar=3"))
    with pytest.raises(
        CladebenchError, match=r'2 \(step matrix m, which is asymmetric\).*--exclude "2"'
    ):
        read_matrix(path).for_analysis()
    changes = MatrixSettings(exclude="2", include=1, ordered="3", weights={"1": 2}, delete="b")
    matrix = read_matrix(path, changes).for_analysis()
    assert matrix.taxa == tuple("acde") and matrix.ordered.tolist() == [False, False, True]
    assert (matrix.weights * matrix.active).tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (nexus(PLAIN.replace("0-1", "0-")), "line 7: taxon 'b' has 2 cells"),
        (nexus(PLAIN.replace("?20", "?2x")), "line 8: taxon 'c', cell 3: 'x' is not among"),
        (nexus(PLAIN.replace("d ", "a ")), "line 9: taxon 'a' appears twice"),
        (nexus(PLAIN + "\ne 000"), "'e' follows the 4 rows"),
        (nexus(PLAIN, "datatype=dna"), "only DNA data"),
        (nexus(PLAIN, size="ntax=5001 nchar=3"), "past the limit of 5,000"),
        ("xread 100001 4\n", "past the limit of 100,000"),
        (nexus(PLAIN)[:-12], "the file ends inside MATRIX"),
        (SAME["tnt"].replace("b 0", "b O"), "taxon 'b', cell 1: 'O' would be state 24"),
        ("Dear editor,\n", "not a NEXUS, TNT, PHYLIP, NeXML, CSV or TSV matrix"),
    ],
)
def test_malformed_files_get_their_line_taxon_and_cause(text, message):
    with pytest.raises(CladebenchError, match=message):
        parse_matrix(text)


@given(st.integers(0, 10**6))
@settings(max_examples=25)
def test_what_we_write_reads_back(seed):
    rng = np.random.default_rng(seed)
    matrix = random_matrix(rng, 5, 12, states=int(rng.integers(2, 13)))
    matrix = replace(matrix, weights=rng.integers(1, 4, 12) * 1.0, excluded=rng.random(12) < 0.2)
    assert np.array_equal(parse_matrix(phylip_matrix(matrix)).cells, matrix.cells)
    for writer in (nexus_matrix, tnt_matrix):
        again = parse_matrix(writer(matrix))
        assert np.array_equal(again.weights * again.active, matrix.weights * matrix.active)
        for name in ("cells", "ordered", "excluded"):
            assert np.array_equal(getattr(again, name), getattr(matrix, name))


def test_real_files_have_their_stated_sizes_or_are_refused(reference):
    for row in rows_of(reference / "files/SOURCES.tsv"):
        path = reference / "files" / row["file"]
        if "MALFORMED" in row["features"]:
            with pytest.raises(CladebenchError, match=r"line \d+: taxon"):
                read_matrix(path)
        else:
            assert read_matrix(path).cells.shape == (int(row["ntax"]), int(row["nchar"])), path


@pytest.mark.parametrize(
    "name", ["Ksepka09Paleospiza.nex", "Carroll_2007a.nex", "TaylorEA11_Sauropoda.nex"]
)
def test_cells_are_those_that_dendropy_reads(reference, name):
    ours = read_matrix(reference / "files" / name)
    theirs = dendropy.StandardCharacterMatrix.get(path=reference / "files" / name, schema="nexus")
    for cells, states in zip(ours.cells.tolist(), theirs.sequences(), strict=True):
        assert [{ours.symbols[state] for state in members(cell)} for cell in cells] == [
            set() if state.symbol in ("?", "-") else set(state.fundamental_symbols)
            for state in states
        ]


@pytest.mark.parametrize("text", TREES)
def test_every_tree_format_gives_the_same_splits(text):
    taxa = ("a b", "c", "d", "e", "f")
    assert parse_trees(text, taxa)[0].with_taxa(taxa).splits() == {0b11100, 0b01100}


def test_dendropy_reads_our_trees():
    taxa = ("it's", "a;b", "x (y)", "é", "[z]", "=1")
    tree = replace(measured_tree(np.random.default_rng(0), 6), taxa=taxa)
    theirs = dendropy.Tree.get(data=newick(tree), schema="newick")
    assert {leaf.taxon.label for leaf in theirs.leaf_node_iter()} == set(taxa)
    assert theirs.length() == pytest.approx(tree.lengths.sum())
    consensus = Consensus(taxa, (0b110,), {"posterior": np.array([87.5])})
    theirs = dendropy.Tree.get(data=consensus_nexus(consensus), schema="nexus")
    node = theirs.find_node_with_taxon_label("a;b").parent_node
    assert (node.label, node.annotations.get_value("posterior")) == ("87.5", "87.5")


AWKWARD = [path.read_text() for path in sorted((ROOT / "tests/awkward").iterdir())]
PIECES = [
    *"[](){}';:,=-?*/\\&.\"\n\t 0192x",
    "end;",
    "matrix",
    "9" * 30,
    "xread",
    "begin paup;",
    "é",
]


@given(
    st.sampled_from([*SAME.values(), *TREES, *AWKWARD, FISHES.read_text()[-1500:]]),
    st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 6), st.sampled_from(PIECES)),
        min_size=1,
        max_size=4,
    ),
)
@settings(max_examples=1500, deadline=2000)
def test_damaged_text_is_read_whole_or_refused(text, edits):
    for place, cut, piece in edits:
        start = int(place * len(text))
        text = text[:start] + piece + text[start + cut :]
    with contextlib.suppress(CladebenchError):
        matrix = parse_matrix(text)
        assert matrix.cells.shape == (len(set(matrix.taxa)), len(matrix.weights))
    with contextlib.suppress(CladebenchError):
        for tree in parse_trees(text, "abcde"):
            assert tree.clades()[-1] == (1 << tree.n_taxa) - 1

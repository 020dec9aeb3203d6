"""Tree files as other programs write them."""

import numpy as np
import pytest
from test_awkward import AWKWARD, TAXA, nexus

from cladebench import CladebenchError, parse_trees, read_tree
from cladebench.formats.samples import parse_sample, starts_with_burnin
from cladebench.formats.trees import parse_labelled_trees

LADDER = {0b11100, 0b11000}
NUMBERED = "begin trees; tree one = (1,(2,(3,(4,5)))); end;"
BEAST = """#NEXUS
Begin taxa;
\tDimensions ntax=4;
\t\tTaxlabels a b 'c d' e;
End;
Begin trees;
\tTranslate
\t\t1 a,
\t\t2 b,
\t\t3 'c d',
\t\t4 e
;
tree STATE_0 [&lnP=-9.1,joint=-9.1] = [&R] ((1:[&rate=1.0]1.0,3:1.0):1.0,(2:1.0,4:1.0):1.0);
tree STATE_10 = ((1[&rate=0.5,set={1,2}]:1.0,2:2.0E-1)[&rate=2]:3.0,(3:0.0,4:5.0):4.0):0.0;
"""
REVBAYES = (
    "Iteration\tReplicate_ID\tPosterior\tpsi\tafter\n"
    "0\t0\t-9\t((a[&index=1]:1,c_d[&index=2]:1):1,(b:1,e:1):1)[&index=7]:0;\t1\n"
    "10\t0\t-8\t((a[&index=1;x={1,2}]:1,b:0.2):3,(e:5)c_d[&index=3]:4):0;\t1\n"
)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("tree-numbers-with-data-block.nex", {}),
        ("tree-tnt-tags.tre", {0b11000: "90", 0b11100: "55"}),
        ("tree-tnt-slash-lengths.tre", {}),
    ],
)
def test_tips_and_tags(name, labels):
    ((tree, found),) = parse_labelled_trees((AWKWARD / name).read_text())
    assert (tree.taxa, tree.splits(), tree.lengths) == (TAXA, LADDER, None)
    assert {tree.node_splits()[node]: label for node, label in found.items()} == labels


def test_other_ways_to_number_and_tag():
    dna = nexus(NUMBERED, "datatype=dna", "".join(f"{name} ACGTAC\n" for name in TAXA))
    assert parse_trees(dna)[0].taxa == TAXA
    for text in ("tread (0=/ (1 (2 (3 4)=53/31 )));", "(a:1,(b,(c,(d:1/2,e):53/31)));"):
        ((tree, labels),) = parse_labelled_trees(text, TAXA)
        assert (tree.splits(), list(labels.values()), tree.lengths) == (LADDER, ["53/31"], None)


def test_a_revbayes_tree():
    tree = read_tree(AWKWARD / "tree-revbayes.trees")
    assert (tree.taxa, tree.splits()) == (TAXA, LADDER)
    assert tree.lengths.tolist() == [0.1] * 7 + [0]


@pytest.mark.parametrize("text", [BEAST, REVBAYES])
def test_samples_with_a_sampled_ancestor(text):
    forest, _, size = parse_sample(text, ("a", "b", "c d", "e"), lambda n: np.arange(1, n))
    assert size == 2 and starts_with_burnin(text) and not starts_with_burnin("(a,b,c);")
    assert forest[0].split_lengths() == {0b1110: 1, 0b0010: 0.2, 0b0100: 0, 0b1000: 5, 0b1100: 7}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(a:0,5,b:0,25,c:1);", "0,5 needs a decimal point"),
        ("(a:1:2,b,c);", "two lengths"),
        (nexus(NUMBERED.replace("5", "6")), "no taxon has the number 6"),
        ("#NEXUS begin trees; translate 1 a 2 b, 3 c; tree t = (1,2,3); end;", "the number 2"),
        ("#NEXUS begin trees; tree t = (a,b,c); tre u = (a,c,b); end;", "'tre' holds a tree"),
        ("#NEXUS begin trees; tree t = (a,b,c); end; tree u = (a,c,b);", "outside any block"),
        ("tread (0 (1 (2 5)));", "no taxon has the number 5"),
        (REVBAYES[:-7], "line 3: tree 2: .*cut short"),
        (REVBAYES.replace("\t1\n", "\t(a,b);\n"), "line 2: tree 1: the row has 2 trees"),
    ],
)
def test_faults(text, message):
    with pytest.raises(CladebenchError, match=message):
        parse_trees(text, TAXA)

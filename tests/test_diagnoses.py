"""Apomorphies and ancestral states, by hand, by brute force and beside phangorn."""

import subprocess
from itertools import product

import numpy as np
import oracles
import pytest
from helpers import matrix_of, measured_tree, names, needs, random_matrix

from cladebench import ParsimonySettings, parse_trees, search
from cladebench.compare.nodes import Nodes
from cladebench.core.characters import with_ranges
from cladebench.core.consensus import Consensus
from cladebench.core.matrix import Matrix
from cladebench.core.rooting import root_on
from cladebench.core.tree import Forest, members
from cladebench.diagnosis.ancestors import ancestral_states
from cladebench.diagnosis.apomorphies import Evidence, apomorphy_rows, evidence_of
from cladebench.diagnosis.posterior_states import posterior_states
from cladebench.engines.parsimony.optimisation import optimised
from cladebench.engines.parsimony.scoring import Fit
from cladebench.engines.parsimony.synapomorphies import stem_states
from cladebench.engines.protocol import Task
from cladebench.engines.registry import engine_for
from cladebench.formats.tree_writers import consensus_nexus, newick
from cladebench.models.criterion import PLAIN, Criterion
from cladebench.models.mk import MkModel

LADDER = "(t1,t2,(t3,(t4,(t5,t6))));"


def rows_on(text, matrix, outgroup=(0,), criterion=PLAIN):
    """Each change as text, by its node's taxa."""
    tree = parse_trees(text)[0].with_taxa(matrix.taxa)
    nodes = Nodes({"m": Consensus(tree.taxa, tuple(tree.splits()))}, outgroup)
    trees = Forest.of([tree], tree.taxa)
    clades = {number: nodes.clades[split] for split, number in nodes.numbers.items()}
    found = set()
    for row in apomorphy_rows(
        matrix, Evidence(trees, trees[0], criterion), nodes.rooted["m"], nodes.numbers
    ):
        where = row["taxon"] or "".join(str(t + 1) for t in members(clades[row["node"]]))
        flags = [n for n in ("unambiguous", "unique", "changes_again") if row[n]]
        flags += [n for n in ("acctran", "deltran") if row[n] and not row["unambiguous"]]
        found.add(" ".join([where, f"{row['from']}>{row['to']}", *flags]))
    return found


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("000111", {"456 0>1 unambiguous unique"}),
        ("000001", {"t6 0>1 unambiguous unique"}),
        ("010001", {"t2 0>1 unambiguous", "t6 0>1 unambiguous"}),
        ("001110", {"3456 0>1 unambiguous unique changes_again", "t6 1>0 unambiguous"}),
        ("00?111", {"3456 0>1 unique acctran", "456 0>1 unique deltran"}),
        (
            "000110",
            {
                *("456 0>1 unique changes_again acctran", "t6 1>0 acctran"),
                *("t4 0>1 deltran", "t5 0>1 deltran"),
            },
        ),
        ("100000", set()),  # one outgroup taxon cannot say which way this went
    ],
)
def test_changes_worked_by_hand(column, expected):
    assert rows_on(LADDER, matrix_of(column)) == expected


def test_an_outgroup_of_several_taxa_gives_the_ingroups_changes():
    assert rows_on(LADDER, matrix_of("110000"), (0, 1)) == {"3456 1>0 unambiguous unique"}
    assert rows_on(LADDER, matrix_of("000011"), (4, 5)) == {"1234 1>0 unambiguous unique"}


def test_nothing_changes_where_a_character_does_not_apply():
    gaps = np.array([[False], [False], [True], [True], [True], [False], [False]])
    matrix, tree = matrix_of("00???11", gaps=gaps), "(t1,t2,(t3,(t4,(t5,(t6,t7)))));"
    assert "67 0>1 unique deltran" in rows_on(tree, matrix)
    assert rows_on(tree, matrix, criterion=Criterion(gaps="inapplicable")) == set()
    as_state = rows_on(tree, matrix, criterion=Criterion(gaps="state"))
    assert as_state == {"34567 0>- unambiguous unique changes_again", "67 ->1 unambiguous unique"}


@pytest.mark.parametrize("seed", range(12))
def test_acctran_and_deltran_against_every_reconstruction(seed):
    """Given the nodes nearer the root, no reconstruction changes more on an edge, or less."""
    rng = np.random.default_rng(seed)
    matrix, tree = random_matrix(rng, 6, 8, states=3), measured_tree(rng, 6).resolved()
    start, cells = int(rng.integers(6)), with_ranges(matrix.cells, matrix.ordered)
    edges, queue = [], [(-1, start)]
    for before, node in queue:
        around = {*tree.children()[node], tree.parent[node]} - {before, -1}
        edges += [(node, other) for other in around]
        queue += [(node, other) for other in around]
    for accelerate, character in product((True, False), range(8)):
        states = optimised(matrix, tree, PLAIN, start, start, accelerate)[:, character]
        ordered = matrix.ordered[character]
        every = oracles.best_reconstructions(tree, cells[:, character], ordered)[1]
        assert (every == states).all(axis=1).any()
        for near, far in edges:
            changes = abs(every[every[:, near] == states[near], far] - states[near])
            changes = changes if ordered else changes > 0
            own = abs(states[far] - states[near]) if ordered else states[far] != states[near]
            assert own == (changes.max() if accelerate else changes.min())


@pytest.mark.parametrize("seed", range(8))
def test_tips_changes_and_ancestors_hold_on_all_optimal_trees_whatever_the_cap(seed):
    rng = np.random.default_rng(seed)
    cells = 1 << (rng.random((7, 9)) < 0.3)
    cells[rng.random(cells.shape) < 0.3] = 0
    matrix = Matrix.from_cells(names(7), cells)
    every = oracles.all_trees(matrix.taxa)
    lengths = Fit.of(matrix, every).length
    optimal = every.take(lengths == lengths.min())
    settings = ParsimonySettings(support=[], max_trees=1)
    engine, task = engine_for(settings), Task(matrix, seed=1)
    analysis = engine.checked(task, search(matrix, settings))
    nodes = Nodes({"m": analysis.consensus}, [0])
    rooted = nodes.rooted["m"]
    rows = apomorphy_rows(matrix, evidence_of(engine, analysis, PLAIN), rooted, nodes.numbers)
    ours = {(row["taxon"], row["character"]) for row in rows if row["unambiguous"] and row["taxon"]}
    changes = set(product(matrix.taxa[1:], range(1, 10)))
    states = set()
    for tree, character in product(optimal, range(9)):
        best = oracles.best_reconstructions(tree, matrix.cells[:, character], False)[1]
        for tip in range(7):
            if set(best[:, tip]) & set(best[:, tree.parent[tip]]):
                changes.discard((matrix.taxa[tip], character + 1))
        for node, clade in enumerate(tree.clades()):
            if clade in nodes.clades.values():
                states |= {(clade, character, str(state)) for state in best[:, node]}
    assert ours == changes
    found = ancestral_states(engine, task, analysis, rooted, range(9))
    assert {each[:3] for each in found if each.clade in nodes.clades.values()} == states


@pytest.mark.parametrize(("ordered", "shape"), [(False, None), (False, 0.4), (True, 2.0)])
def test_posterior_states_are_sums_over_every_assignment(ordered, shape):
    rng = np.random.default_rng(1)
    matrix = matrix_of("01?22", "2201?", ordered=np.full(2, ordered))
    shapes = "(t1,t2,(t3,(t4,t5)));", "(t1,t2,(t4,(t3,t5)));", "(t1,t3,(t2,(t4,t5)));"
    sample = Forest.of((parse_trees(each)[0] for each in shapes), matrix.taxa)
    sample = Forest(sample.taxa, sample.parents, rng.exponential(0.4, sample.parents.shape))
    model, clades = MkModel("observed", "variable", "per-character"), [0b11100, 0b11000, 0b00011]
    gamma = shape and np.full(3, shape)
    found = posterior_states(matrix, [0, 1], sample, gamma, model, clades)
    for clade, character in product(clades, range(2)):
        each = []
        for tree in sample:
            below = tree.clades()
            if clade in below:
                node = below.index(clade)
            elif clade ^ 31 in below:
                node = tree.parent[below.index(clade ^ 31)]
            else:
                continue
            tips = [oracles.allowed_states(cell, 3) for cell in matrix.cells[:, character]]
            sums = np.zeros(3)
            for states, rate in product(
                product(*tips, *[range(3)] * 3), oracles.category_rates(shape)
            ):
                sums[states[node]] += np.prod(
                    [
                        oracles.mk_transitions(3, ordered, rate * length)[states[above], states[i]]
                        for i, (above, length) in enumerate(
                            zip(tree.parent[:-1], tree.lengths, strict=False)
                        )
                    ]
                )
            each.append(100 * sums / sums.sum())
        assert len(each) == 2
        assert list(found[clade, character].values()) == pytest.approx(np.mean(each, axis=0))


PHANGORN = """
suppressMessages(library(phangorn))
tree <- read.tree("tree.nwk")
cells <- as.matrix(read.table("cells.txt", row.names = 1, colClasses = "character"))
data <- phyDat(cells, type = "USER", levels = c("0", "1", "2"), ambiguity = "?")
show <- function(kind, found) {
  if (!is.null(found$prob)) found <- found$prob
  for (node in Ntip(tree) + seq_len(Nnode(tree))) {
    tips <- paste(tree$tip.label[Descendants(tree, node)[[1]]], collapse = ",")
    cat(kind, tips, t(found[[node]][attr(found, "index"), ]), "\\n")
  }
}
show("mpr", ancestral.pars(unroot(tree), data, type = "MPR"))
show("marginal", ancestral.pml(pml(tree, data, k = 4, shape = 0.7), type = "marginal"))
"""


@needs("Rscript")
def test_ancestral_states_beside_phangorn(tmp_path):
    rng, n, count = np.random.default_rng(3), 14, 40
    tree = measured_tree(rng, n).resolved()
    states = rng.choice(3, (n, count), p=[0.6, 0.3, 0.1])
    states[:3] = rng.permuted(np.tile([[0], [1], [2]], count), axis=0)
    symbols = np.where(
        rng.random((n, count)) < 0.15 * (np.arange(n) > 2)[:, None], "?", states.astype(str)
    )
    matrix = matrix_of(*map("".join, symbols.T))
    (tmp_path / "tree.nwk").write_text(newick(tree))
    (tmp_path / "cells.txt").write_text(
        "".join(f"{t} {' '.join(r)}\n" for t, r in zip(tree.taxa, symbols, strict=True))
    )
    (tmp_path / "run.R").write_text(PHANGORN)
    done = subprocess.run(["Rscript", "run.R"], cwd=tmp_path, capture_output=True, text=True)
    if "no package called" in done.stderr:
        pytest.skip("R lacks phangorn")
    lines = [line.split() for line in done.stdout.splitlines()]
    assert len(lines) == 2 * (n - 2), done.stderr
    forest, model = Forest.of([tree], tree.taxa), MkModel("observed", "all", "per-class")
    for kind, tips, *values in lines:
        clade = sum(1 << tree.taxa.index(name) for name in tips.split(",")) & ~1
        theirs = np.array(values, float).reshape(count, 3)
        if kind == "mpr":
            ours = stem_states(matrix, forest, [clade], PLAIN).inner[0]
            assert ((ours[:, None] >> np.arange(3) & 1) == (theirs > 0)).all()
        else:
            found = posterior_states(matrix, range(count), forest, np.array([0.7]), model, [clade])
            ours = [list(found[clade, character].values()) for character in range(count)]
            assert np.array(ours) == pytest.approx(100 * theirs, abs=1e-3)


def test_a_tree_is_rooted_between_the_outgroup_and_the_rest():
    [tree] = parse_trees("((a:1,b:1):4,c:1,(d:1,(e:1,f:1):1):1);")
    rooted = root_on(tree, [3, 4, 5])
    clades = rooted.tree.clades()
    assert (clades[rooted.outgroup], clades[rooted.ingroup], rooted.stray) == (0b111000, 0b111, 0)
    assert rooted.tree.split_lengths() == tree.split_lengths()
    assert [clades[node] for node in rooted.groups()] == [0b110000, 0b111, 0b11]


def test_a_group_has_one_number_on_every_methods_tree():
    first, second = parse_trees("(o,a,(b,(c,(d,e)))); (o,a,((b,c),(d,e)));")
    trees = {
        name: Consensus(t.taxa, tuple(t.splits()))
        for name, t in zip("pq", (first, second), strict=True)
    }
    nodes = Nodes(trees, [0], {"Deidae": 0b110000})
    assert [nodes.describe(clade) for clade in (0b111100, 0b111000, 0b110000, 0b1100, 0b10)] == [
        "node 1 (b to e, 4 taxa)",
        "node 2 (c to e, 3 taxa)",
        "node 3 (Deidae)",
        "node 4 (b and c)",
        "a",
    ]


def test_a_number_never_names_two_clades():
    """Only one tree has the whole outgroup, so both are rooted on the part that they share."""
    first = parse_trees("(((o,p),q),r,(a,b));")[0]
    second = parse_trees("(((o,p),a),b,(q,r));")[0].with_taxa(first.taxa)
    trees = {
        n: Consensus(t.taxa, tuple(t.splits())) for n, t in zip("pq", (first, second), strict=True)
    }
    nodes = Nodes(trees, [0, 1, 2, 3])
    assert (nodes.outgroup, nodes.stray) == ([0, 1], [2, 3])
    assert nodes.number(0b111100) == 1 and nodes.number(0b000011) is None
    [written] = parse_trees(consensus_nexus(trees["q"], 0, "", nodes.numbers, nodes.rooted["q"]))
    written = written.with_taxa(first.taxa)
    assert {written.clades()[node] for node in written.children()[-1]} == {0b000011, 0b111100}

import re
from dataclasses import replace

import numpy as np
import oracles
import pytest
from helpers import matrix_of, measured_tree, names, needs, random_matrix

from cladebench import BayesSettings, parse_trees
from cladebench.core.matrix import Matrix
from cladebench.core.tree import Forest, Tree
from cladebench.engines.bayes.likelihood import Likelihood
from cladebench.engines.external import mrbayes
from cladebench.engines.external.programs import run_program, safe_names
from cladebench.formats.matrices import parse_matrix
from cladebench.formats.samples import read_trace
from cladebench.formats.tree_writers import newick
from cladebench.influence.fits import sampled_model_logs
from cladebench.models.mk import MkModel

CODINGS = ["all", "variable", "informative"]


@pytest.mark.parametrize(
    ("coding", "correction", "expected"),
    [("variable", "binary", -23.543435), ("all", "binary", -28.553919)],
)
def test_a_case_that_mrbayes_has_evaluated(coding, correction, expected):
    matrix = parse_matrix(
        "#NEXUS begin data; dimensions ntax=5 nchar=6; matrix\nA 000001\nB 01?{01}21\nC 110121\n"
        "D 122111\nE 122-11; end; begin mrbayes; ctype ordered: 5; end;"
    )
    [tree] = parse_trees("(A:0.1,B:0.2,(C:0.3,(D:0.15,E:0.25):0.05):0.12);")
    likelihood = Likelihood(matrix, MkModel("highest-symbol", coding, correction))
    assert likelihood.total(tree.resolved(), 0.7) == pytest.approx(expected, rel=1e-6)


def check_against_the_oracle(matrix, model, tree, shape):
    likelihood = Likelihood(matrix, model)
    expected = oracles.character_logs(
        tree, likelihood.characters, model.coding, model.correction, shape
    )
    assert len(expected)
    assert likelihood.total(tree, shape) == pytest.approx(expected.sum(), rel=1e-6)
    assert likelihood.by_character(tree, shape) == pytest.approx(expected, rel=1e-6, abs=1e-5)


def blanked(matrix, share, rng):
    return replace(matrix, cells=matrix.cells * (rng.random(matrix.cells.shape) >= share))


@pytest.mark.parametrize("correction", ["per-character", "per-class", "binary"])
@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("seed", range(4))
def test_equal_to_a_plain_calculation(seed, coding, correction):
    rng = np.random.default_rng(seed)
    matrix, tree = random_matrix(rng, 6, 50), measured_tree(rng, 6)
    model = MkModel("observed", coding, correction)
    check_against_the_oracle(matrix, model, tree, [None, 0.3, 1, 8][seed])


@pytest.mark.parametrize("coding", ["variable", "informative"])
@pytest.mark.parametrize("seed", range(6))
def test_few_scored_taxa_on_edges_of_any_length(seed, coding):
    """On short edges nearly every pattern is uncollectable, so 1 - P easily loses its digits."""
    rng = np.random.default_rng(seed)
    matrix = blanked(random_matrix(rng, 9, 90, states=3), 0.45, rng)
    matrix = replace(matrix, weights=rng.integers(1, 4, 90) * (np.sum(matrix.cells > 0, 0) < 7))
    tree = measured_tree(rng, 9)
    longest = [1e-5, 1e-3, 10][seed % 3]
    tree = replace(tree, lengths=np.exp(rng.uniform(np.log(1e-7), np.log(longest), 16)))
    model, shape = MkModel("observed", coding, "per-character"), [None, 0.2][seed % 2]
    likelihood = Likelihood(matrix, model)
    plain, corrected = (
        oracles.character_logs(tree, likelihood.characters, each, "per-character", shape)
        for each in ("all", coding)
    )
    rates = np.resize(oracles.category_rates(shape), (1, 4))
    [chances] = likelihood.evaluate(tree, rates).collectable
    expected = np.exp((plain - corrected) / likelihood.characters.weights)
    assert len(chances) > 5 and chances == pytest.approx(expected, rel=2e-6, abs=0)


@pytest.mark.parametrize("column", ["????01", "????02"])
def test_two_close_scored_taxa_far_from_the_root(column):
    """Given that two taxa differ, each of the k(k - 1) ways is as likely, whatever the tree."""
    [tree] = parse_trees("(t1:1,t2:2,(t3:1,(t4:3,(t5:1e-8,t6:1e-8):2):1):1);")
    model, k = MkModel("highest-symbol", "variable", "per-character"), int(column[-1]) + 1
    found = Likelihood(matrix_of(column), model).total(tree.resolved(), 0.5)
    assert found == pytest.approx(-np.log(k * (k - 1)), abs=1e-5)


@pytest.mark.parametrize("ordered", [False, True])
def test_as_many_states_as_scored_taxa_or_more(ordered):
    matrix = matrix_of("00?55?", "?50055", "015?15", "440?0?", ordered=np.full(4, ordered))
    model = MkModel("highest-symbol", "informative", "per-character")
    check_against_the_oracle(matrix, model, measured_tree(np.random.default_rng(0), 6), 1)


@pytest.mark.parametrize("coding", ["variable", "informative"])
def test_an_unscored_taxon_might_as_well_be_absent(coding):
    """So might one whose cells allow every state, and King's columns say the same."""
    columns = "00111", "01201", "22001", "01010"
    ordered = np.array([False, False, True, False])
    [small] = parse_trees("(t1:0.1,t2:0.2,(t3:0.3,(t4:0.1,t5:0.4):0.5):0.1);")
    [large] = parse_trees("(t1:0.1,t2:0.2,(t3:0.3,((t4:0.1,t5:0.4):0.2,t6:1):0.3):0.1);")
    without = matrix_of(*columns, ordered=ordered)
    expected = Likelihood(without, MkModel("observed", coding, "per-class")).by_character(
        small.resolved(), 0.7
    )
    for row in ([0, 0, 0, 0], [0b11, 0b111, 0b111, 0]):
        matrix = Matrix.from_cells(names(6), np.vstack([without.cells, row]), ordered=ordered)
        forest, model = Forest.of([large], names(6)), MkModel("observed", coding, "per-character")
        [found] = sampled_model_logs(matrix, forest, np.array([0.7]), model)
        assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("correction", ["per-character", "per-class"])
@pytest.mark.parametrize(("taxa", "states"), [(1000, 3), (40, 32)])
def test_many_taxa_or_states(taxa, states, correction):
    rng = np.random.default_rng(0)
    matrix = random_matrix(rng, taxa, 3, states, ordered=0.3 * (states < 10))
    model = MkModel("highest-symbol", "variable", correction)
    check_against_the_oracle(matrix, model, measured_tree(rng, taxa), 0.5)


@needs("iqtree2")
@pytest.mark.parametrize(("states", "shape"), [(2, None), (2, 0.7), (3, 0.7)])
def test_equal_to_iqtree(states, shape, tmp_path):
    rng = np.random.default_rng(states)
    matrix = Matrix.from_cells(names(14), 1 << rng.integers(0, states, (14, 90)))
    matrix, tree = blanked(matrix, 0.5, rng), measured_tree(rng, 14, mean=0.1)
    model = MkModel("highest-symbol", "variable", "per-character")
    characters = model.characters(matrix)
    cells = characters.cells[:, characters.states == states]  # IQ-TREE has one number of states
    matrix = Matrix.from_cells(names(14), cells)
    rows = [
        f">{name}\n{''.join(matrix.describe_cell(taxon, c) for c in range(cells.shape[1]))}\n"
        for taxon, name in enumerate(matrix.taxa)
    ]
    (tmp_path / "matrix.fasta").write_text("".join(rows))
    (tmp_path / "tree.nwk").write_text(newick(tree))
    name = "MK+FQ+ASC_MIS" + (f"+G4{{{shape}}}" if shape else "")
    words = f"iqtree2 -s matrix.fasta -st MORPH -m {name} -te tree.nwk -blfix --prefix out"
    run_program(words.split(), tmp_path, 60)
    report = (tmp_path / "out.iqtree").read_text()
    theirs = float(re.search(r"Log-likelihood of the tree: (\S+)", report)[1])
    assert Likelihood(matrix, model).total(tree, shape) == pytest.approx(theirs, rel=1e-6)


@needs("mb")
@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("seed", range(3))
def test_equal_to_mrbayes_given_our_script(seed, coding, tmp_path):
    rng = np.random.default_rng(seed)
    model = MkModel("highest-symbol", coding, "binary")
    likelihood = Likelihood(random_matrix(rng, 12, 60, states=5), model)
    tree = measured_tree(rng, 12)
    data, commands = mrbayes.model_script(
        likelihood.characters, BayesSettings(coding=coding), (), 1
    )
    written = newick(Tree(safe_names(12), tree.parent, tree.lengths))
    commands += ["prset applyto=(all) shapepr=fixed(0.7)", "startvals tau=t V=t"]
    commands += ["mcmc ngen=1 nruns=1 nchains=1 filename=o"]
    data += f"begin trees; tree t = [&U] {written} end;\n"
    (tmp_path / "job.nex").write_text(mrbayes.script(data, commands))
    run_program(["mb", "job.nex"], tmp_path, 60)
    theirs = read_trace(tmp_path / "o.p")
    assert theirs["tree_length"][0] == pytest.approx(tree.lengths.sum())
    ours = likelihood.total(tree, 0.7)
    assert ours == pytest.approx(theirs["log_likelihood"][0], rel=1e-6)

import numpy as np
import oracles
import pytest
from helpers import measured_tree, needs, random_matrix

from cladebench import BayesSettings, parse_trees
from cladebench.core.tree import Tree
from cladebench.engines.bayes.likelihood import Likelihood
from cladebench.engines.external import mrbayes
from cladebench.engines.external.programs import run_program, safe_names
from cladebench.formats.matrices import parse_matrix
from cladebench.formats.samples import read_trace
from cladebench.formats.tree_writers import newick
from cladebench.models.mk import mk_characters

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
    likelihood = Likelihood(mk_characters(matrix, "highest-symbol", coding), coding, correction)
    assert likelihood.total(tree.resolved(), 0.7) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("correction", ["per-class", "binary"])
@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("seed", range(4))
def test_equal_to_a_plain_calculation(seed, coding, correction):
    rng = np.random.default_rng(seed)
    characters = mk_characters(random_matrix(rng, 6, 50), "observed", coding)
    tree, shape = measured_tree(rng, 6), [None, 0.3, 1, 8][seed]
    likelihood = Likelihood(characters, coding, correction)
    expected = oracles.log_likelihood(tree, characters, coding, correction, shape)
    assert likelihood.total(tree, shape) == pytest.approx(expected, rel=1e-6)
    assert likelihood.by_character(tree, shape).sum() == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("taxa", "states"), [(1000, 3), (40, 32)])
def test_many_taxa_or_states(taxa, states):
    rng = np.random.default_rng(0)
    matrix = random_matrix(rng, taxa, 3, states, ordered=0.3 * (states < 10))
    characters, tree = mk_characters(matrix, "highest-symbol", "variable"), measured_tree(rng, taxa)
    expected = oracles.log_likelihood(tree, characters, "variable", "per-class", 0.5)
    assert Likelihood(characters, "variable").total(tree, 0.5) == pytest.approx(expected, rel=1e-6)


@needs("mb")
@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("seed", range(3))
def test_equal_to_mrbayes_given_our_script(seed, coding, tmp_path):
    rng = np.random.default_rng(seed)
    characters = mk_characters(random_matrix(rng, 12, 60, states=5), "highest-symbol", coding)
    tree = measured_tree(rng, 12)
    data, commands = mrbayes.model_script(characters, BayesSettings(coding=coding), (), 1)
    written = newick(Tree(safe_names(12), tree.parent, tree.lengths))
    commands += ["prset applyto=(all) shapepr=fixed(0.7)", "startvals tau=t V=t"]
    commands += ["mcmc ngen=1 nruns=1 nchains=1 filename=o"]
    data += f"begin trees; tree t = [&U] {written} end;\n"
    (tmp_path / "job.nex").write_text(mrbayes.script(data, commands))
    run_program(["mb", "job.nex"], tmp_path, 60)
    theirs = read_trace(tmp_path / "o.p")
    assert theirs["tree_length"][0] == pytest.approx(tree.lengths.sum())
    ours = Likelihood(characters, coding, "binary").total(tree, 0.7)
    assert ours == pytest.approx(theirs["log_likelihood"][0], rel=1e-6)

import numpy as np
import pytest
import pyvolve
from helpers import ROOT, matrix_of
from oracles import category_rates, mk_rates
from scipy.linalg import expm

from cladebench import CladebenchError, SimulationSettings, parse_trees, read_tree, simulate_matrix
from cladebench.core.characters import is_variable, step_bounds
from cladebench.engines.parsimony.scoring import Fit
from cladebench.simulate.evolution import evolve, pyvolve_model
from cladebench.simulate.missing import missing_cells
from cladebench.simulate.settings import MissingSettings, TreeSettings
from cladebench.simulate.trees import depths, make_tree
from cladebench.simulate.variation import drawn, grid

SMALL = parse_trees("((a:0.2,b:1):0.5,c:2,d:0.05);")[0]
TRILOBITES = read_tree(ROOT / "data/trees/trilobites.nwk")
CL = {"characters": 55, "rate": 0.1, "gamma_shape": 0.6, "keep": "informative"}


def hky():
    """Bases A, C, G, T: the rates, their frequencies, and each base's recoded state."""
    frequencies = np.array([0.2, 0.3, 0.2, 0.3])
    q = frequencies * (1 + np.eye(4, k=2) + np.eye(4, k=-2)) * (1 - np.eye(4))
    q -= np.diag(q.sum(axis=1))
    return q / -(frequencies @ q.diagonal()), frequencies, np.eye(2)[[0, 1, 0, 1]]


@pytest.mark.parametrize("shape", [None, 0.5])
@pytest.mark.parametrize(
    ("model", "k", "ordered"), [("mk", 2, 0), ("mk", 4, 0), ("mk", 4, 1), ("hky", 2, 0)]
)
def test_states_and_changes_on_each_branch_match_the_model(model, k, ordered, shape):
    count = 12_000
    settings = SimulationSettings(
        model=model, characters=1, rate=0.7, gamma_shape=shape, gamma_categories=4
    )
    states = evolve(SMALL, settings, k, ordered, count, 1)
    q, start, recode = hky() if model == "hky" else (mk_rates(k, ordered), [1 / k] * k, np.eye(k))
    for node, parent in enumerate(SMALL.parent[:-1]):
        times = 0.7 * SMALL.lengths[node] * category_rates(shape)
        moves = np.mean([expm(q * time) for time in times], axis=0)
        expected = recode.T @ np.diag(start) @ moves @ recode
        seen = np.bincount(k * states[parent] + states[node], minlength=k * k).reshape(k, k)
        assert (np.abs(seen - count * expected) < 4.5 * np.sqrt(count * expected) + 3).all()


@pytest.mark.parametrize("shape", [None, 0.5])
@pytest.mark.parametrize(("model", "k"), [("mk", 3), ("hky", 2)])
def test_a_seed_gives_what_pyvolves_own_evolver_gives(model, k, shape):
    text = "((a:0.2,b:0):0.5,(c:2,(d:0.05,e:1,f:0.3):0.1):0.4);"
    settings = SimulationSettings(model=model, characters=1, rate=0.7, gamma_shape=shape)
    np.random.seed(5)
    partition = pyvolve.Partition(models=pyvolve_model(settings, k, True), size=200)
    evolver = pyvolve.Evolver(partitions=partition, tree=pyvolve.read_tree(tree=text))
    evolver(seqfile=None, ratefile=None, infofile=None, seed=5, scale_tree=0.7)
    recoded = str.maketrans("AGCT", "0011")
    expected = [evolver.get_sequences()[name].translate(recoded) for name in "abcdef"]
    found = evolve(parse_trees(text)[0], settings, k, True, 200, 5)[:6]
    assert ["".join(map(str, row)) for row in found] == expected


def test_the_cl_settings_give_the_published_consistency():
    matrices = [simulate_matrix(TRILOBITES, SimulationSettings(**CL), seed=s) for s in range(30)]
    assert all(step_bounds(m.cells, m.ordered).informative.sum() == 55 for m in matrices)
    indices = [Fit.of(matrix, TRILOBITES).consistency[0] for matrix in matrices]
    assert np.mean(indices) == pytest.approx(0.264, abs=0.01)
    assert len({matrix.cells.tobytes() for matrix in matrices}) == 30
    again = simulate_matrix(TRILOBITES, SimulationSettings(**CL), seed=0)
    assert np.array_equal(again.cells, matrices[0].cells)


def test_mixtures_of_states_and_ordering():
    settings = SimulationSettings(
        characters=600, rate=2, states={2: 2, 4: 1}, ordered=0.5, keep="variable"
    )
    matrix = simulate_matrix(TRILOBITES, settings)
    multistate = matrix.cells.max(axis=0) > 2
    assert is_variable(matrix.cells).all() and multistate.mean() == pytest.approx(1 / 3, abs=0.06)
    assert matrix.ordered[multistate].mean() == pytest.approx(0.5, abs=0.12)


def test_filters_are_met_or_fail_clearly():
    matrix = simulate_matrix(TRILOBITES, SimulationSettings(**CL, min_ci=0.28))
    assert Fit.of(matrix, TRILOBITES).consistency[0] >= 0.28
    with pytest.raises(CladebenchError, match=r"had a CI from 0\.9"):
        simulate_matrix(TRILOBITES, SimulationSettings(**CL, min_ci=0.9))
    with pytest.raises(CladebenchError, match="raise the rate"):
        simulate_matrix(SMALL, SimulationSettings(characters=5, rate=1e-9, keep="variable"))


def test_patterns_of_missing_data():
    def blank(source=None, **given):
        return missing_cells(MissingSettings(**given), SMALL, 20, source, 1)

    assert blank(share=0.3).sum() == 24
    assert blank(pattern="fossils", share=0.5).sum(axis=1)[2] == 0  # c alone reaches the present
    blocks = blank(pattern="blocks", share=0.5, blocks=4).reshape(4, 4, 5)
    assert blocks.sum() == 40 and (blocks == blocks[..., :1]).all()
    copied = blank(matrix_of(*["0??1"] * 20), pattern="copy", matrix="any")
    assert sorted(copied.sum(axis=1)) == [0, 0, 20, 20]


def test_generated_trees():
    def sizes(shape):
        return sorted(
            c.bit_count() for c in make_tree(TreeSettings(shape=shape, tips=8), 0).clades()
        )

    assert sizes("balanced")[8:] == [2, 2, 2, 2, 4, 4, 8]
    assert sizes("pectinate")[8:] == [2, 3, 4, 5, 6, 7, 8]
    for seed in range(20):
        tree = make_tree(TreeSettings(shape="birth-death", tips=30, death=0.8, height=2), seed)
        assert tree.n_taxa == 30 and len(tree.splits()) == 27 and (tree.lengths[:-1] > 0).all()
        assert depths(tree).max() == pytest.approx(2) and depths(tree)[:30].min() < 1.99


def test_grids_and_distributions():
    recipe = {
        "simulate": {
            "characters": [10, 20],
            "rate": {"uniform": [1, 3]},
            "keep": ["all", "variable"],
        }
    }
    assert len(grid(recipe)) == 4
    rates = [drawn(grid(recipe)[0][1], seed)[0]["rate"] for seed in range(500)]
    assert np.percentile(rates, [0, 50, 100]) == pytest.approx([1, 2, 3], abs=0.12)

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import pyvolve
from helpers import ROOT, matrix_of
from oracles import category_rates, is_collectable, log_chances, mk_rates
from scipy import stats
from scipy.linalg import expm

from cladebench import CladebenchError, SimulationSettings, parse_trees, read_tree, simulate_matrix
from cladebench.core.characters import is_variable, step_bounds
from cladebench.engines.parsimony.scoring import Fit
from cladebench.simulate.evolution import evolve
from cladebench.simulate.generators import hky as hky_generator
from cladebench.simulate.generators import mk as mk_generator
from cladebench.simulate.hierarchy import ABSENT, regions
from cladebench.simulate.matrices import simulate_matrix as simulate_like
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
    if model == "mk":
        theirs = mk_generator.pyvolve_model(settings, k, True)
    else:
        theirs = hky_generator.pyvolve_model(settings)
    partition = pyvolve.Partition(models=theirs, size=200)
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


@pytest.mark.parametrize("keep", ["variable", "informative"])
@pytest.mark.parametrize("pattern", ["random", "fossils", "blocks"])
def test_every_character_passes_keep_on_the_cells_that_are_left(pattern, keep):
    missing = {"pattern": pattern, "share": 0.6, "fossils": 0.9}
    given = CL | {"states": {2: 1, 3: 1}, "ordered": 0.5, "missing": missing}
    matrix = simulate_matrix(TRILOBITES, SimulationSettings(**given | {"keep": keep}))
    for column, ordered in zip(matrix.cells.T, matrix.ordered, strict=True):
        assert is_collectable([int(c).bit_length() for c in column if c], ordered, keep)
    assert np.mean(matrix.cells == 0) == pytest.approx(0.6, abs=0.02)


def test_kept_characters_follow_the_model_given_their_own_scored_taxa():
    missing = {"pattern": "copy", "matrix": "any"}
    settings = SimulationSettings(characters=4000, rate=0.3, keep="variable", missing=missing)
    source = matrix_of(*["000?", "?000"] * 2000)
    source = replace(source, taxa=SMALL.taxa)
    cells = simulate_like(SMALL, settings, 1, source).cells
    assert np.array_equal(cells == 0, source.cells == 0)
    for first, blank in enumerate([3, 0]):
        varied = [p for p in product([1, 2], repeat=3) if len(set(p)) > 1]
        patterns = np.insert(varied, blank, 0, axis=1)
        chances = np.exp(log_chances(SMALL, patterns.T, 2, False, [0.3]))
        seen = [(pattern == cells[:, first::2].T).all(axis=1).sum() for pattern in patterns]
        assert stats.chisquare(seen, 2000 * chances / chances.sum()).pvalue > 0.001


def test_blanking_changes_nothing_else_when_all_characters_are_kept():
    whole, blanked, none = (
        simulate_matrix(TRILOBITES, SimulationSettings(**CL | {"keep": "all"}, missing=missing))
        for missing in (None, {"share": 0.5}, {"share": 0})
    )
    assert np.array_equal(whole.cells, none.cells) and np.mean(blanked.cells == 0) == 0.5
    assert np.array_equal(whole.cells * (blanked.cells > 0), blanked.cells)


def test_characters_with_too_few_scored_taxa_are_replaced_or_refused():
    given = {"characters": 40, "rate": 1, "missing": {"share": 0.6}}
    assert is_variable(
        simulate_matrix(SMALL, SimulationSettings(**given, keep="variable")).cells
    ).all()
    with pytest.raises(CladebenchError, match="the 4 scored taxa that it needs"):
        simulate_matrix(
            SMALL, SimulationSettings(**given | {"missing": {"share": 0.99}}, keep="informative")
        )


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


def test_a_region_starts_at_each_gain():
    [tree] = parse_trees("((a,b),(c,d),e);")
    ab, cd = tree.parent[0], tree.parent[2]
    present = np.isin(np.arange(8), [0, 1, ab, 2, 4])
    assert regions(tree, present)[[0, 1, 2, 3, 4, cd]].tolist() == [ab, ab, 2, ABSENT, 4, ABSENT]


def test_dependent_characters_are_gaps_just_where_their_structure_is_absent():
    given = {"hierarchy": {"controlling": 5, "dependent": 2}, "missing": {"share": 0.1}}
    settings = SimulationSettings(**CL, **given, states={2: 1, 3: 1}, ordered=1)
    matrix = simulate_matrix(TRILOBITES, settings)
    assert step_bounds(matrix.cells, matrix.ordered).informative.all()
    assert ((matrix.cells == 0) & ~matrix.gaps).sum() == round(0.1 * 22 * 55)
    assert np.flatnonzero(matrix.gaps.any(axis=0)).tolist() == [c for c in range(15) if c % 3]
    for dependent in (c for c in range(15) if c % 3):
        controlling = matrix.cells[:, dependent // 3 * 3]
        assert not matrix.cells[controlling == 1, dependent].any()
        assert not matrix.gaps[controlling == 2, dependent].any()
    with pytest.raises(ValueError, match="needs 60 characters"):
        SimulationSettings(**CL, hierarchy={"controlling": 15})


def test_a_structure_that_arises_twice_has_unrelated_states():
    """Two tips agree by descent only if their common ancestor had the structure too."""
    [tree] = parse_trees("(a:0.5,b:0.5,c:0.5,d:0.5);")
    given = {"characters": 8000, "rate": 1, "hierarchy": {"controlling": 1000, "dependent": 7}}
    cells = simulate_matrix(tree, SimulationSettings(**given)).cells[:2].reshape(2, 1000, 8)
    a, b = cells[:, (cells[:, :, 0] == 2).all(axis=0), 1:]
    stay = (1 + np.exp(-1)) / 2
    inherited = stay**2 / (stay**2 + (1 - stay) ** 2)
    expected = inherited * (1 + np.exp(-2)) / 2 + (1 - inherited) / 2
    assert (a == b).mean() == pytest.approx(expected, abs=0.03)

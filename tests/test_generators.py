"""Each generator against its definition, and the settings that shape a simulated matrix."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import FISHES, ROOT, measured_tree, random_matrix
from oracles import category_rates, mk_rates
from scipy import integrate, stats
from scipy.linalg import expm

from cladebench import (
    CladebenchError,
    SimulationSettings,
    parse_trees,
    read_matrix,
    read_tree,
    simulate_matrix,
)
from cladebench.engines.parsimony.scoring import Fit
from cladebench.simulate import matrices
from cladebench.simulate.evolution import evolve
from cladebench.simulate.fitting import fitted
from cladebench.simulate.like import Template
from cladebench.simulate.settings import EvolutionSettings
from cladebench.simulate.trees import relaxed, with_lengths

[SMALL] = parse_trees("((a:0.2,b:1):0.5,c:2,d:0.05);")
[DATED] = parse_trees("(((a:1,b:1):1,(f:0.5,c:1):1):1,((d:1,g:0.2):1,(e:1.5,h:0.1):0.5):1);")
TRILOBITES = with_lengths(read_tree(ROOT / "data/trees/trilobites.nwk"))
COUNT = 20_000


def changes(tree, states):
    """bool (branches, characters)."""
    return states[:-1] != states[tree.parent[:-1]]


def assert_share(seen, expected):
    assert abs(seen.mean() - expected) < 4.5 * np.sqrt(expected * (1 - expected) / seen.size)


@pytest.mark.parametrize(("k", "ordered"), [(2, False), (4, False), (4, True)])
def test_homoplasy_puts_a_negative_binomial_number_of_changes_on_equally_likely_edges(k, ordered):
    tree = measured_tree(np.random.default_rng(1), 40)
    settings = EvolutionSettings(model="homoplasy", changes=3.5, changes_shape=2)
    states = evolve(tree, settings, k, ordered, COUNT, 1)
    changed = changes(tree, states)
    for count in range(1, 10):
        assert_share(changed.sum(axis=0) == count, stats.nbinom.pmf(count - 1, 2, 2 / 4.5))
    for edge in changed:
        assert_share(edge, 3.5 / 77)
    steps = np.abs(states[:-1].astype(int) - states[tree.parent[:-1]])[changed]
    assert steps.max() == (1 if ordered else k - 1)


def test_homoplasy_counts_the_two_edges_at_a_root_as_one():
    states = evolve(DATED, EvolutionSettings(model="homoplasy", changes=1), 2, False, COUNT, 1)
    assert_share(changes(DATED, states)[DATED.children()[-1]].any(axis=0), 1 / 13)


def test_skewed_characters_match_the_integral_over_their_frequencies():
    settings = EvolutionSettings(model="skewed", rate=0.7, evenness=2)
    states = evolve(SMALL, settings, 2, False, COUNT, 1)
    for changed, length in zip(changes(SMALL, states), SMALL.lengths, strict=False):

        def chance(p, length=length):
            unlike = 2 * p * (1 - p)
            return stats.beta.pdf(p, 2, 2) * unlike * (1 - np.exp(-0.7 * length / unlike))

        assert_share(changed, integrate.quad(chance, 0, 1)[0])


@pytest.mark.parametrize("ordered", [False, True])
def test_skewed_multistate_characters_match_the_matrix_exponential(ordered):
    drawn, expected = np.random.default_rng(1).dirichlet([1.5] * 3, 3000), np.zeros((3, 3))
    for frequencies in drawn:
        q = (mk_rates(3, ordered) > 0) * frequencies
        q -= np.diag(q.sum(axis=1))
        expected += frequencies[:, None] * expm(q / -(frequencies @ q.diagonal()) * 0.7) / 3000
    settings = EvolutionSettings(model="skewed", rate=0.7, evenness=1.5)
    states = evolve(SMALL, settings, 3, ordered, COUNT, 1)
    seen = np.bincount(3 * states[SMALL.parent[1]] + states[1]).reshape(3, 3) / COUNT
    assert seen == pytest.approx(expected, abs=0.015)


def test_heterotachy_inherits_a_gamma_speed_unless_it_shifts():
    settings = EvolutionSettings(model="heterotachy", rate=0.7, shifts=0.3, shift_shape=0.5)
    signs = 1 - 2 * changes(SMALL, evolve(SMALL, settings, 2, False, 5 * COUNT, 1))

    def kept(length):
        """The mean of exp(-2 rate length speed), from the gamma's generating function."""
        return (1 + 2 * 0.7 * length / 0.5) ** -0.5

    assert signs.mean(axis=1) == pytest.approx(kept(SMALL.lengths[:-1]), abs=0.012)
    together = 0.7 * kept(1 + 0.5) + 0.3 * kept(1) * kept(0.5)
    assert (signs[1] * signs[SMALL.parent[1]]).mean() == pytest.approx(together, abs=0.012)


def test_correlated_characters_are_mk_alone_and_change_together_in_their_groups():
    given = {"rate": 0.4, "gamma_shape": 0.5, "gamma_categories": 4, "correlation": 0.6}
    states = evolve(SMALL, EvolutionSettings(model="correlated", **given), 2, False, 3 * COUNT, 1)
    for changed, length in zip(changes(SMALL, states), SMALL.lengths, strict=False):
        p = (1 - np.exp(-2 * 0.4 * length * category_rates(0.5))) / 2
        first, second, third = changed.reshape(-1, 3).T
        assert_share(first, p.mean())
        assert_share(first & second, (0.36 * p + 0.64 * p**2).mean())
        assert_share(third[:-1] & first[1:], p.mean() ** 2)


def test_a_relaxed_clock_gives_log_normal_rates_with_a_mean_of_one():
    rates = np.concatenate([relaxed(TRILOBITES, 0.8, seed).lengths[:-1] for seed in range(100)])
    assert stats.kstest(rates, stats.lognorm(0.8, scale=np.exp(-0.32)).cdf).pvalue > 0.001


def test_under_a_relaxed_clock_the_fossils_are_still_those_of_the_dated_tree():
    missing = {"pattern": "fossils", "share": 0.3}
    settings = SimulationSettings(characters=40, rate=1, clock_sd=2, missing=missing)
    matrix = simulate_matrix(DATED, settings)
    assert {matrix.taxa[row] for row in np.flatnonzero((matrix.cells == 0).any(axis=1))} == {*"fgh"}
    steady = simulate_matrix(DATED, settings.model_copy(update={"clock_sd": 0}))
    assert (matrix.cells != steady.cells).any()


@pytest.mark.parametrize(("pattern", "sign"), [("fast", 1), ("slow", -1)])
def test_cells_go_missing_by_rate(pattern, sign):
    missing = {"pattern": pattern, "share": 0.3}
    settings = SimulationSettings(characters=600, rate=0.1, gamma_shape=0.7, missing=missing)
    matrix = simulate_matrix(TRILOBITES, settings)
    blank, steps = (matrix.cells == 0).mean(axis=0), Fit.of(matrix, TRILOBITES).steps[0]
    assert blank.mean() == pytest.approx(0.3)
    assert sign * (blank[steps > 0].mean() - blank[steps == 0].mean()) > 0.1


def test_deleting_taxa_leaves_the_other_rows_as_they_were():
    def rows(**more):
        matrix = simulate_matrix(DATED, SimulationSettings(characters=30, rate=0.3, **more))
        return dict(zip(matrix.taxa, map(tuple, matrix.cells), strict=True))

    whole, some, extant = rows(), rows(delete_fossils=0.34), rows(delete_fossils=1, delete="a")
    assert extant == {name: whole[name] for name in "bcde"}
    assert len(some) == 7 and extant.items() < some.items() < whole.items()
    with pytest.raises(CladebenchError, match="leaves 3"):
        rows(delete_fossils=1, delete="a, b")


@pytest.mark.parametrize("model", ["mk", "homoplasy", "correlated"])
def test_paired_matrices_share_their_characters(model):
    def cells(**more):
        given = {"states": {2: 1, 3: 1}, "ordered": 0.5} | (
            {"rate": 0.2} if model != "homoplasy" else {}
        )
        settings = SimulationSettings(model=model, **given, **more)
        return matrices.simulate_matrix(TRILOBITES, settings, 1, paired=True).cells

    long = cells(characters=200, keep="informative")
    assert (cells(characters=35, keep="informative") == long[:, :35]).all()
    whole, blanked = cells(characters=70), cells(characters=70, missing={"share": 0.4})
    assert ((blanked == whole) | (blanked == 0)).all() and (blanked == 0).mean() == 0.4


@pytest.mark.parametrize("model", ["mk", "homoplasy", "heterotachy", "skewed", "correlated"])
def test_a_matrix_like_a_real_one_keeps_all_but_its_states(model):
    rng = np.random.default_rng(2)
    real = random_matrix(rng, 22, 60)
    real = replace(real, gaps=(real.cells == 0) & (rng.random(real.cells.shape) < 0.5))
    amount = {"changes": 6} if model == "homoplasy" else {"rate": 0.2}
    made = Template(real).simulate(TRILOBITES, EvolutionSettings(model=model, **amount), 1)
    assert (np.bitwise_count(made.cells) == np.bitwise_count(real.cells)).all()
    assert (made.gaps == real.gaps).all() and (made.ordered == real.ordered).all()
    states = [np.bitwise_or.reduce(each.cells, axis=0) for each in (made, real)]
    assert (states[0] == states[1]).mean() > 0.95
    assert (
        Fit.of(made, TRILOBITES).steps.sum()
        < 0.7 * Fit.of(replace(real, taxa=made.taxa), TRILOBITES).steps.sum()
    )


def test_like_keeps_which_characters_are_informative_and_matches_rows_by_name():
    real = read_matrix(FISHES)
    tree = replace(measured_tree(np.random.default_rng(1), real.n_taxa), taxa=real.taxa[::-1])
    made = simulate_matrix(tree, SimulationSettings(like=str(FISHES)))
    assert made.taxa == tree.taxa and ((made.cells == 0) == (real.cells[::-1] == 0)).all()
    fits = [Fit.of(each, tree) for each in (made, real)]
    assert ((fits[0].most > fits[0].least) == (fits[1].most > fits[1].least)).all()
    with pytest.raises(CladebenchError, match="tips do not match"):
        simulate_matrix(SMALL, SimulationSettings(like=str(FISHES)))


@pytest.mark.parametrize("rate", [0.05, 0.15])
def test_the_fit_recovers_a_known_rate(rate):
    settings = SimulationSettings(characters=300, rate=rate, gamma_shape=2, keep="informative")
    template = Template(simulate_matrix(TRILOBITES, settings))
    found = fitted(template, [TRILOBITES], EvolutionSettings(gamma_shape=2), 1)
    assert found.rate == pytest.approx(rate, rel=0.2)

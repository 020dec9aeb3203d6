from functools import cache

import numpy as np
import oracles
import pytest
from helpers import FISHES, matrix_of, names, needs, random_matrix
from scipy import special, stats

from cladebench import BayesSettings, ConstraintSettings, read_matrix, sample
from cladebench.core.constraints import build_constraints
from cladebench.core.splits import SplitTable
from cladebench.engines.bayes import chain, sampler
from cladebench.engines.bayes.diagnostics import effective_size, scale_reduction
from cladebench.engines.bayes.likelihood import Likelihood
from cladebench.models.mk import MkModel

SIX = matrix_of("000111", "001101", "011000", "011001", "0011?0")
PLAIN = {"priors": "exponential", "rates": "equal", "coding": "all"}
LONG = {"sweeps": 100_000, "asdsf": 0.002, "burnin": 0.01}
MOVES = {
    "interchange": (chain.LENGTH, chain.INTERCHANGE),
    "regraft": (chain.LENGTH, chain.REGRAFT),
    "regraft and scale": (chain.SCALE, chain.REGRAFT),
    "all": range(len(chain.CHANCES)),
}


def only(monkeypatch, moves):
    """Moves that are tested apart are tried at every opportunity."""
    if moves != "all":
        chances = [float(move in MOVES[moves]) for move in MOVES["all"]]
        monkeypatch.setattr(chain, "CHANCES", chances)


def worst_error(analysis, expected):
    table = SplitTable.of(analysis.trees)
    counts = table.counts()
    found = {split: 100 * counts[n] / len(analysis.trees) for n, split in table.ranked(counts)}
    return max(abs(found.get(split, 0) - expected.get(split, 0)) for split in found | expected)


@cache
def exact_weights():
    """The likelihood is a polynomial in each edge's exp(-2t), whose prior is Beta(5, 1), so three
    Gauss-Jacobi points an edge integrate five characters exactly."""
    points, weights = special.roots_sh_jacobi(3, 5, 5)
    grid = np.indices([3] * 9).reshape(9, -1)
    decays, mass = points[grid], weights[grid].prod(axis=0)
    return np.array(
        [
            mass @ np.prod([oracles.binary_chances(parent, c, decays) for c in SIX.cells.T], axis=0)
            for parent in oracles.all_trees(SIX.taxa).parents
        ]
    )


@pytest.mark.parametrize("moves", MOVES)
def test_each_move_leaves_the_exact_posterior(monkeypatch, moves):
    only(monkeypatch, moves)
    found = sample(SIX, BayesSettings(**PLAIN, **LONG))
    expected = oracles.split_shares(oracles.all_trees(SIX.taxa), exact_weights())
    assert worst_error(found, expected) < 0.5


def test_the_guide_does_not_colour_the_posterior(monkeypatch):
    """On these characters it is at its roughest. A chain of interchanges never asks it."""
    matrix = random_matrix(np.random.default_rng(3), 8, 12, states=5)
    settings = BayesSettings(**PLAIN | {"coding": "variable"}, **LONG | {"sweeps": 12_000})
    only(monkeypatch, "interchange")
    table = SplitTable.of((unguided := sample(matrix, settings)).trees)
    counts = table.counts()
    expected = {split: 100 * counts[n] / len(unguided.trees) for n, split in table.ranked(counts)}
    only(monkeypatch, "regraft")
    guided = sample(matrix, settings)
    assert worst_error(guided, expected) < 1.5 and max(expected.values()) > 40
    lengths = (each.trace["tree_length"].mean() for each in (guided, unguided))
    assert next(lengths) == pytest.approx(next(lengths), rel=0.01)


def test_heated_and_constrained_chains_leave_the_exact_posterior():
    given = ConstraintSettings(forbid=["t2", "t3"], floating=["t4"])
    forest, [rule] = oracles.all_trees(SIX.taxa), build_constraints(given, SIX.taxa)
    weights = exact_weights() * [rule.allows(tree) for tree in forest]
    found = sample(SIX, BayesSettings(chains=3, heat=1, runs=2, constraints=given, **PLAIN, **LONG))
    assert worst_error(found, oracles.split_shares(forest, weights)) < 0.5


@pytest.mark.parametrize("moves", MOVES)
@pytest.mark.parametrize("given", [{}, {"require": ["t2", "t3", "t4"], "floating": "t6"}])
def test_without_data_the_prior_comes_back(monkeypatch, moves, given):
    only(monkeypatch, moves)
    given = ConstraintSettings(**given)
    settings = BayesSettings(constraints=given, **LONG | {"sweeps": 40_000})
    found = sample(matrix_of("??????"), settings)
    forest, rules = oracles.all_trees(names(6)), build_constraints(given, names(6))
    weights = np.array([all(rule.allows(tree) for rule in rules) for tree in forest])
    assert worst_error(found, oracles.split_shares(forest, weights)) < 0.7
    share = found.trees.lengths[:, 0] / found.trace["tree_length"]
    assert stats.kstest(share, stats.beta(1, 8).cdf).statistic < 0.02
    if chain.SCALE in MOVES[moves]:
        assert stats.kstest(found.trace["tree_length"], stats.expon(scale=10).cdf).statistic < 0.02
    if chain.SHAPE in MOVES[moves]:
        assert stats.kstest(found.trace["shape"], stats.expon().cdf).statistic < 0.02


@pytest.mark.parametrize(
    "columns", [("00011", "00011", "00111", "01001"), ("0?011", "00?11", "0011?", "?10?1")]
)
def test_the_default_model_agrees_with_weighted_draws_from_the_prior(columns):
    matrix, draws = matrix_of(*columns), 100_000
    rng, forest = np.random.default_rng(0), oracles.all_trees(names(5))
    total, shape = rng.exponential(10, draws), rng.exponential(1, draws).clip(1e-3)
    lengths = rng.dirichlet(np.ones(7), draws).T * total
    cuts = special.gammaincinv(shape, np.linspace(0, 1, 5)[:, None])
    rates = 4 * np.diff(special.gammainc(shape + 1, cuts), axis=0)
    decays = np.exp(-2 * lengths[:, None] * rates)

    def likelihoods(parent):
        def chance(cells):
            return oracles.binary_chances(parent, cells, decays).mean(axis=0)

        return np.prod([chance(c) / (1 - 2 * chance(c > 0)) for c in matrix.cells.T], axis=0)

    weights = np.array([likelihoods(parent) for parent in forest.parents])
    found = sample(matrix, BayesSettings(coding="variable", **LONG))
    assert worst_error(found, oracles.split_shares(forest, weights.sum(axis=1))) < 0.7
    for name, values in (("tree_length", total), ("shape", shape)):
        expected = np.average(values, weights=weights.sum(axis=0))
        assert found.trace[name].mean() == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("coding", ["all", "variable", "informative"])
@pytest.mark.parametrize(("rates", "taxa"), [("gamma", 14), ("equal", 14), ("gamma", 70)])
def test_the_trace_is_the_likelihood_of_the_trees(coding, rates, taxa):
    """The larger tree needs rescaling, and the smaller does not."""
    matrix = random_matrix(np.random.default_rng(0), taxa, 40 if taxa < 20 else 4)
    found = sample(matrix, BayesSettings(sweeps=20, runs=2, coding=coding, rates=rates))
    likelihood = Likelihood(matrix, MkModel("observed", coding, "per-character"))
    shapes = found.trace.get("shape", [None] * len(found.trees))
    again = [likelihood.total(*each) for each in zip(found.trees, shapes, strict=True)]
    assert found.trace["log_likelihood"] == pytest.approx(again, rel=1e-5)
    assert found.summary["converged"] is False


def test_a_resumed_run_on_more_threads_is_the_same_run(tmp_path, monkeypatch):
    matrix, settings = read_matrix(FISHES), BayesSettings(max_sweeps=1200)
    whole = sampler.sample(matrix, settings, (), 1, 1)
    save, checkpoint = sampler.Sampler.save, tmp_path / "checkpoint.npz"

    def save_and_stop(self, path):
        save(self, path)
        if self.done > 600:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(sampler, "CHECKPOINT_SECONDS", -1)
        patch.setattr(sampler.Sampler, "save", save_and_stop)
        with pytest.raises(KeyboardInterrupt):
            sampler.sample(matrix, settings, (), 1, 1, checkpoint)
    monkeypatch.setattr(sampler, "new_run", lambda *given: chain.new_run(*given[:4], 99))
    resumed = sampler.sample(matrix, settings, (), 1, 2, checkpoint)
    assert resumed.summary == whole.summary and not checkpoint.exists()
    assert np.array_equal(resumed.trees.lengths, whole.trees.lengths)


def test_diagnostics_on_known_series():
    noise = np.random.default_rng(0).normal(size=100_000)
    smoothed = np.convolve(noise, 0.9 ** np.arange(200), "same")  # autocorrelation 0.9
    assert effective_size(smoothed) == pytest.approx(100_000 * 0.1 / 1.9, rel=0.15)
    assert scale_reduction(np.array([[0, 2], [2, 4]])) == pytest.approx(np.sqrt(1 / 2 + 3 / 2))


@needs("mb")
@pytest.mark.parametrize(
    "given",
    [
        {},
        {"require": ["t1", "t5"]},
        {"require": ["t2", "t5"], "floating": "t3"},
        {"forbid": ["t2", "t3"]},
    ],
)
def test_the_mrbayes_engine_reaches_the_exact_posterior(given):
    given = ConstraintSettings(**given)
    forest, rules = oracles.all_trees(SIX.taxa), build_constraints(given, SIX.taxa)
    weights = exact_weights() * [all(rule.allows(tree) for rule in rules) for tree in forest]
    found = sample(SIX, BayesSettings(engine="mrbayes", chains=1, constraints=given, **PLAIN))
    assert found.summary["converged"] and found.summary["settings"]["correction"] == "binary"
    assert worst_error(found, oracles.split_shares(forest, weights)) < 3

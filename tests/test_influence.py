import numpy as np
import oracles
import pytest
from helpers import FISHES, matrix_of, measured_tree, needs, random_matrix, rows_of
from scipy.linalg import expm

from cladebench import (
    BayesSettings,
    ConstraintSettings,
    character_influence,
    read_matrix,
    read_trees,
    sample,
    write_analysis,
)
from cladebench.core.tree import Forest
from cladebench.engines.external import mrbayes
from cladebench.formats.samples import read_trace
from cladebench.influence.fits import fit_rates, own_characters
from cladebench.influence.likeness import alike_pairs
from cladebench.influence.maps import sample_histories


def test_fits_are_the_best_of_a_fine_search():
    rng = np.random.default_rng(0)
    matrix, tree = random_matrix(rng, 9, 8), measured_tree(rng, 9)
    fitted, own = fit_rates(matrix, Forest.of([tree], matrix.taxa)), own_characters(matrix)
    for c, kind in enumerate(zip(own.states, own.ordered, strict=True)):
        rates = [1e-7, *np.geomspace(0.05, 1e4, 200)]
        best = max(oracles.log_chances(tree, own.cells[:, [c]], *kind, [r])[0] for r in rates)
        assert fitted.log_likelihoods[0, c] == pytest.approx(best, abs=1e-3)


def test_fits_and_differences_are_those_of_phytools(reference):
    folder = reference / "psarolepids"
    matrix = read_matrix(folder / "stand-in.nex")
    first = {n: read_trees(folder / f"{n}.nwk")[:1] for n in ("sarcopterygian", "stem")}
    fits = {name: fit_rates(matrix, Forest.of(trees, matrix.taxa)) for name, trees in first.items()}
    for row in rows_of(folder / "phytools-first-tree.tsv"):
        ours = fits[row["trees"]].log_likelihoods[0, int(row["character"]) - 1]
        assert ours == pytest.approx(float(row["log_likelihood"]), abs=1e-3)
    table = character_influence(matrix, folder / "sarcopterygian.nwk", folder / "stem.nwk")
    expected = {
        45: 3.30,
        122: 3.19,
        53: -1.34,
        184: -1.22,
        119: 1.22,
        20: -1.19,
        78: -0.15,
        130: -0.22,
    }
    assert dict(table.set_index("character").difference[list(expected)]) == pytest.approx(
        expected, abs=0.02
    )
    assert sorted(table.character) == list(range(1, 282))  # 99 is wholly unscored


@pytest.mark.parametrize(("k", "ordered"), [(2, False), (3, False), (4, True)])
def test_maps_agree_with_exact_states_and_numbers_of_changes(k, ordered):
    tree, draws = measured_tree(np.random.default_rng(k), 5, 0.4), 40_000
    cells = np.array([1, 2, 0, 1 << k - 1, 3])
    q = 1.5 * oracles.mk_rates(k, ordered)
    # The corner of this block's exponential holds the expected jumps, times each chance.
    block = np.block([[q, q - np.diag(q.diagonal())], [0 * q, q]])
    whole = np.array([expm(block * length) for length in tree.lengths[:-1]])
    states = np.indices([k] * 8).reshape(8, -1).T
    ends = np.arange(7), states[:, tree.parent[:-1]]
    chances, jumps = whole[(*ends, states[:, :-1])], whole[(*ends, k + states[:, :-1])]
    weights = chances.prod(axis=1) * ((cells >> states[:, :5] & 1) | (cells == 0)).all(axis=1)
    weights /= weights.sum()

    found = sample_histories(tree, cells, k, ordered, 1.5, draws, 1)
    for state in range(k):
        assert (found.states == state).mean(axis=0) == pytest.approx(
            weights @ (states == state), abs=0.01
        )
    assert found.changes().mean(axis=0)[:-1] == pytest.approx(
        weights @ (jumps / chances), abs=0.025
    )


def test_characters_that_are_scored_alike():
    matrix = matrix_of("0000001111111", "111111000000?", "0101010101010")
    assert alike_pairs(matrix, [0, 1, 2]) == [(0, 1)]


def test_our_own_samples_bring_their_runs_and_their_model(tmp_path):
    matrix, means = read_matrix(FISHES), []
    lobed = ["Dubius", "Incertus", "Lobatus", "Lobulus", "Carnosus", "Crassus", "Brachius"]
    for side in ("require", "forbid"):
        given = ConstraintSettings(**{side: lobed}, floating="Fragmentum")
        found = sample(matrix, BayesSettings(sweeps=100, constraints=given))
        write_analysis(matrix, found, tmp_path / side, outgroup="Primus")
        means.append(found.trace["log_likelihood"].mean())
    table = character_influence(matrix, tmp_path / "require", tmp_path / "forbid" / "trees.nwk")
    assert set(table.character[:2]) == {7, 8} and set(table.alike[:2]) == {"a"}
    assert table.model_difference.sum() == pytest.approx(means[0] - means[1], abs=1e-3)
    assert table.runs_agreeing[0] == 4 and table.low[0] > 0


@needs("mb")
def test_mrbayes_files_lose_their_burnin_and_bring_their_model(tmp_path):
    matrix = read_matrix(FISHES)
    settings = BayesSettings(engine="mrbayes", runs=2, chains=1, generations=3900).completed()
    mrbayes.sample(matrix, settings, (), 1, tmp_path)
    for run in tmp_path.glob("*.t"):
        text = run.read_text()
        for number, name in enumerate(matrix.taxa, 1):
            text = text.replace(f" T{number},", f" {name},").replace(f" T{number};", f" {name};")
        run.write_text(text)
    table = character_influence(matrix, tmp_path / "out.run1.t", tmp_path / "out.run*.t")
    assert (table.attrs["totals"]["trees_a"], table.attrs["totals"]["trees_b"]) == (30, 60)
    theirs = read_trace(tmp_path / "out.run1.p")["log_likelihood"][10:].mean()
    assert table.model_log_likelihood_a.sum() == pytest.approx(theirs, abs=1e-3)

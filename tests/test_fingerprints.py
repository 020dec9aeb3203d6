"""What fixed seeds gave at each results version.

These values are our own output, so they show only that results changed, never that they are right.
If one fails, decide whether stored results are now wrong or mean something else. If so, raise that
version, and say so in the changelog. Either way, then record the new value here.
"""

import pytest
from helpers import FISHES

import cladebench as cb
from cladebench.engines.bayes.engine import NativeBayes
from cladebench.engines.parsimony.engine import NativeParsimony
from cladebench.formats.stored_matrix import matrix_digest
from cladebench.workflow.jobs import RESULTS_VERSIONS
from cladebench.workflow.store import key_of


def test_reading_and_simulating():
    [tree] = cb.parse_trees("((a,b),(c,d),(e,(f,g)));")
    recipes = [
        {"states": {2: 2, 4: 1}, "ordered": 0.5, "keep": "informative", "missing": {"share": 0.2}},
        {"model": "hky", "gamma_shape": 0.5},
    ]
    matrices = [cb.read_matrix(FISHES)]
    for recipe in recipes:
        settings = cb.SimulationSettings(characters=40, rate=0.2, **recipe)
        matrices.append(cb.simulate_matrix(tree, settings))
    found = key_of(list(map(matrix_digest, matrices)))
    assert (RESULTS_VERSIONS["prepare_matrices"], found) == (1, "10454c401e5cdc86")


def test_parsimony():
    settings = cb.ParsimonySettings(concavity=3, support=["symmetric", "bremer"], replicates=50)
    consensus = cb.search(cb.read_matrix(FISHES), settings).consensus
    supports = {name: values.round(6).tolist() for name, values in consensus.supports.items()}
    assert (NativeParsimony.results_version, key_of(consensus.splits, supports)) == (
        2,
        "73213fc1c010d79f",
    )


def test_the_sampler():
    """Processors round differently, so only the posterior can be compared, and not the samples."""
    trace = cb.sample(cb.read_matrix(FISHES), cb.BayesSettings(sweeps=2000)).trace
    assert NativeBayes.results_version == 1
    assert trace["log_likelihood"].mean() == pytest.approx(-226.2, abs=0.5)

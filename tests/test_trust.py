from dataclasses import replace

import numpy as np
import pytest
import yaml
from helpers import (
    FISHES,
    cladebench,
    matrix_of,
    measured_tree,
    names,
    random_matrix,
    rows_of,
    run_study,
)
from pandas import DataFrame
from scipy.special import expit, logit

from cladebench import CladebenchError, SimulationSettings, read_matrix, simulate_matrix
from cladebench.core.analysis import Analysis
from cladebench.core.consensus import Consensus
from cladebench.core.constraints import Constraint
from cladebench.core.support import POSTERIOR
from cladebench.core.tree import Forest, Tree
from cladebench.engines.parsimony.scoring import Fit
from cladebench.formats.matrix_writers import nexus_matrix
from cladebench.report import trust as sentences
from cladebench.simulate.like import Template
from cladebench.simulate.settings import EvolutionSettings
from cladebench.study.plan import make_plan
from cladebench.study.preflight import preflight
from cladebench.tables.trust import GENERATORS
from cladebench.trust.adequacy import STATISTICS, UNLIKE, Adequacy, agreement
from cladebench.trust.calibration import Calibration, Trust
from cladebench.trust.contrast import fitted_contrast, swap_costs, with_contrast
from cladebench.trust.generator import Generator
from cladebench.trust.power import Outcome, power_rows
from cladebench.trust.settings import GeneratorSettings

TAXA, CLADE = names(5), 0b11000
WITH, WITHOUT = (Tree.from_splits(TAXA, [0b00110, CLADE][:count]) for count in (2, 1))


def opinions(**posteriors):
    return {
        method: Consensus(TAXA, (CLADE,), {"posterior": np.array([value])})
        for method, value in posteriors.items()
    }


def calibrated(chance, constraints=()):
    """Two methods have one clade, which is true with a chance that follows from their supports."""
    rng = np.random.default_rng(1)
    simulations = [
        (opinions(a=a, b=b), WITH if rng.random() < chance(a, b) else WITHOUT)
        for a, b in rng.uniform(5, 95, (3000, 2))
    ]
    found = Calibration.of({"a": POSTERIOR, "b": POSTERIOR}, simulations, constraints)
    return lambda a, b: found.chance(opinions(a=a, b=b), [CLADE])[0]


def test_calibration_finds_a_known_curve_and_ignores_a_support_that_says_nothing():
    def chance(a, _):
        return expit(2 * logit(a / 100) - 1)

    found = calibrated(chance)
    for a, b in ((20, 90), (50, 10), (60, 50), (90, 10)):
        assert found(a, b) == pytest.approx(100 * chance(a, b), abs=5)


def test_calibration_without_any_effect_is_flat():
    found = calibrated(lambda a, b: 0.7)
    assert [found(10, 10), found(90, 90)] == pytest.approx([70, 70], abs=5)


def test_a_required_clade_teaches_the_calibration_nothing():
    assert calibrated(lambda a, b: 1, [Constraint(CLADE, 0b00111)])(50, 50) == pytest.approx(50)


def test_trust_weighs_generators_by_their_adequacy():
    found = Trust.of([np.array([90.0]), np.array([40.0])], [0.8, 0.2])
    assert np.concatenate(found) == pytest.approx([80, 40, 90])


def test_the_cost_of_each_swap_is_that_of_scoring_the_swapped_trees():
    rng = np.random.default_rng(3)
    matrix = random_matrix(rng, 9, 80, ordered=0)
    tree = Forest.of([measured_tree(rng, 9)], matrix.taxa)[0]
    clades, children, expected = tree.clades(), tree.children(), []
    for node in range(9, len(clades) - 1):
        [sister] = set(children[tree.parent[node]]) - {node, 0}
        rest = tree.splits() - {clades[node]}
        swaps = [{*rest, clades[sister] | clades[child]} for child in children[node]]
        own, *others = (
            Fit.of(matrix, Tree.from_splits(matrix.taxa, each)).steps.sum()
            for each in (tree.splits(), *swaps)
        )
        expected.append(max(min(others) - own, 0))
    assert swap_costs(matrix, tree).tolist() == expected and max(expected) > 0


def test_the_contrast_tells_even_branches_from_vanishing_ones():
    rng = np.random.default_rng(1)
    tree = Forest.of([measured_tree(rng, 50, mean=0.02)], names(50))[0]
    found = []
    for contrast in (0, 4):
        settings = SimulationSettings(characters=150, rate=1, keep="variable")
        template = Template(simulate_matrix(with_contrast(tree, contrast), settings))
        found.append(fitted_contrast(template, [tree], EvolutionSettings(rate=1), 1))
    assert found[0] < 0.5 and found[1] > 1.5


def test_adequacy_rejects_one_in_twenty_of_the_generators_own_matrices():
    rng = np.random.default_rng(1)
    mixing = rng.random((11, 11)) ** 4
    draws = (rng.exponential(size=(100, 11)) @ mixing for _ in range(1000))
    assert 30 < sum(Adequacy(each[0], each[1:]).p <= UNLIKE for each in draws) < 70


@pytest.mark.parametrize(("share", "resembles"), [(0.98, True), (0.8, False)])
def test_only_a_large_gap_in_the_copied_share_of_informative_characters_counts(share, resembles):
    simulated, column = (
        np.random.default_rng(1).normal(size=(99, 11)),
        list(STATISTICS).index("informative"),
    )
    simulated[:, column] = share
    assert (Adequacy(np.eye(11)[column], simulated).p > UNLIKE) == resembles


def test_adequacy_passes_the_right_generator_and_flags_a_wrong_one():
    tree = Forest.of([measured_tree(np.random.default_rng(1), 20)], names(20))[0]
    given = {"model": "correlated", "group_size": 5, "correlation": 0.95, "rate": 0.4}
    matrix = simulate_matrix(tree, SimulationSettings(characters=80, **given))
    right, wrong = (
        Adequacy.of(
            Generator(Template(matrix), [tree], GeneratorSettings(trees="bayes", **each)), 1
        )
        for each in (given, {"rate": 0.4})
    )
    assert right.p > UNLIKE
    assert "likeness" in [row["statistic"] for row in wrong.rows() if row["unlike"]]


def test_it_says_so_when_the_simulations_are_unlike_the_matrix():
    def cautions(resembles, real):
        rows = {"resembles": resembles, "agreement_min": [40, 60], "real_agreement": real}
        return " ".join(sentences.cautions({GENERATORS: DataFrame(rows)}))

    assert not cautions([False, True], 40) and "NO GENERATOR" in cautions([False, False], 40)
    assert "share 25% of their clades, and at least 40%" in cautions([True, True], 25)
    assert agreement({"a": Consensus(TAXA, (6, 24)), "b": Consensus(TAXA, (6, 14))}) == 100 / 3


def test_a_sample_scores_a_hypothesis_by_the_trees_that_break_it():
    other = Tree.from_splits(TAXA, [0b00110, 0b01110])
    sample = Analysis(opinions(a=75)["a"], trees=Forest.of([WITH] * 3 + [other], TAXA))
    found = Outcome.of_sample(sample, {"h": [Constraint(CLADE, 0b00111)]})
    assert found.recovered == {"h": True} and found.lead("free", "h") == 25 - 75


@pytest.mark.parametrize(
    ("rates", "real_lead", "expected"),
    [((0, 90, 85), -2, "can tell"), ((0, 90, 60), -2, "cannot tell"), ((0, 90, 0), 0, None)],
)
def test_a_hypothesis_is_told_from_the_free_analysis_only_if_that_opposes_it(
    rates, real_lead, expected
):
    columns = ["truth", "rival", "prefers_truth", "tied", "real_lead"]
    rows = [["h", "free", *rates[:2], -real_lead], ["free", "h", rates[2], 0, real_lead]]
    power = DataFrame(rows, columns=columns).assign(
        method="m", replicates=20, recovered=50, prefers_rival=10, p=0.5
    )
    told = [each for each in sentences.on_hypotheses(power) if " tell " in each]
    assert [expected in each for each in told] == [True] * bool(expected)


def test_power_by_hand():
    simulated = [Outcome({"a": a, "b": 10}, {"a": a < 9}) for a in (7, 9, 10, 12)]
    [row] = power_rows("a", ["b"], Outcome({"a": 22, "b": 20}, {}), simulated)
    shares = [row[name] for name in ("recovered", "prefers_truth", "tied", "prefers_rival")]
    assert shares == [25, 50, 25, 25] and (row["real_lead"], row["p"]) == (2, 2 / 5)


@pytest.mark.parametrize(
    ("dataset", "cause"),
    [
        ({"trust": {}}, "generator mk simulates on the trees of a bayes method"),
        ({"trust": {}, "tree": str(FISHES)}, "trust applies only to a dataset without a tree"),
        ({"trust": {"generators": {"x": {"model": "hky", "trees": "parsimony"}}}}, "hky cannot"),
    ],
)
def test_a_faulty_study_is_refused(dataset, cause):
    datasets, methods = {"d": {"matrices": str(FISHES)} | dataset}, {"p": {"type": "parsimony"}}
    with pytest.raises(CladebenchError, match=cause):
        preflight(make_plan({"name": "x", "datasets": datasets, "methods": methods}))


def test_a_matrix_with_nothing_to_fit_is_refused_before_anything_is_written(tmp_path):
    (tmp_path / "m.nex").write_text(nexus_matrix(matrix_of("00001", "01000")))
    said = cladebench("trust", "m.nex", "--out", "out", cwd=tmp_path, ok=False)
    assert "no character is informative" in said and not (tmp_path / "out").exists()


def test_the_command_writes_a_study_that_tells_a_clear_clade_from_its_rival(tmp_path):
    tree = Tree.from_splits(names(7), [0b0000110, 0b0011000, 0b0011110, 0b1100000])
    tree = replace(tree, lengths=np.where(np.arange(len(tree.parent)) < 7, 0.03, 0.15))
    settings = SimulationSettings(characters=150, rate=1, missing={"share": 0.1})
    (tmp_path / "m.nex").write_text(nexus_matrix(simulate_matrix(tree, settings)))
    said = cladebench("trust", "m.nex", "--out=s", "--replicates=4", "--estimate", cwd=tmp_path)
    assert "Estimate: 16 simulations by 3 methods" in said
    study = yaml.safe_load((tmp_path / "s/study.yaml").read_text("utf-8"))
    dataset, study["figures"] = study["datasets"]["m"], {"dpi": 50, "apomorphies": []}
    dataset["hypotheses"] = {
        "right": {"require": [["t2", "t3"]]},
        "wrong": {"require": [["t2", "t4"]]},
    }
    dataset["trust"]["generators"] = {"mk": dataset["trust"]["generators"]["mk"]}
    del study["methods"]["implied"], study["methods"]["bayes"]
    dataset["trust"]["generators"]["mk"]["trees"] = "parsimony"
    said, results = run_study(tmp_path / "s", study), tmp_path / "s/results/s"
    assert "set aside" not in said and "the number that are true at about 4." in said
    assert "the real lead of right would be not unusual for equal" in said  # 4 are too few
    rows = rows_of(results / "tables/m/trust.tsv")
    assert list(rows[0])[:5] == ["method", "split", "trust", "low", "high"]
    assert {row["split"] for row in rows} == {"t2,t3", "t4,t5", "t2,t3,t4,t5", "t6,t7"}
    assert len(rows) == 4 and all(float(row["trust"]) > 90 for row in rows)
    power = [row for row in rows_of(results / "tables/m/power.tsv") if row["truth"] == "right"]
    assert [(row["recovered"], row["prefers_rival"]) for row in power] == [("100", "0")]
    real, made = map(
        read_matrix, (tmp_path / "m.nex", results / "matrices/like-m-mk/batch-001/0004/matrix.nex")
    )
    assert ((real.cells == 0) == (made.cells == 0)).all() and (real.cells != made.cells).any()
    assert (results / "figures/trust--m--equal.svg").exists()

"""The tables and sentences of a study with true trees, on cases whose answers are known."""

import numpy as np
import pytest
from helpers import names
from pandas import DataFrame
from scipy import stats

from cladebench import Analysis, parse_trees
from cladebench.compare import summaries, verdict
from cladebench.compare.benchmark import benchmark_rows
from cladebench.compare.counts import Reference
from cladebench.compare.scores import Scores, Splits
from cladebench.compare.series import Series, all_series
from cladebench.compare.statistics import clustered_share
from cladebench.core.consensus import Consensus
from cladebench.core.support import BREMER, POSTERIOR, POSTERIOR_COMPATIBLE, Support
from cladebench.figures import curves, ternary
from cladebench.report import ranking
from cladebench.tables import benchmark as tables

GC = Support.gc_of("symmetric")
THRESHOLDS = {
    "p": {GC: (-50, 0, 50)},
    "mk": {POSTERIOR: (50, 90), POSTERIOR_COMPATIBLE: (0, 50, 90)},
}
# On this tree of 6 tips, there are 15 quartets and 3 splits.
TRUE = Reference(parse_trees("((t1,t2),(t3,t4),(t5,t6));")[0].with_taxa(names(6)))
AB, CD, EF, CE = 0b111100, 0b001100, 0b110000, 0b010100


def scores_of(method, name, values, replicates=8):
    consensus = Consensus(names(6), tuple(values), {name: np.array(list(values.values()), float)})
    return Scores.joined(
        [Scores.of(Analysis(consensus), TRUE, THRESHOLDS[method], {})] * replicates
    )


def frames(whole):
    """Mk has the whole tree, but only one group above 50%. Parsimony has two of its groups."""
    scores = {
        "p": scores_of("p", GC.name, {AB: 80, CD: -10}),
        "mk": scores_of("mk", "posterior", {AB: 95, CD: 40, EF: 30}),
    }
    rows = benchmark_rows(all_series("d", scores, THRESHOLDS, whole), scores, 1)
    for table, each in rows.items():
        table.text(each)  # which refuses a column that is not declared
    return {
        table: DataFrame(each, columns=[c.name for c in table.columns])
        for table, each in rows.items()
    }


def series_of(similarities, method="m", support=GC):
    """From (replicates, thresholds) similarities, as counts of same and different alone."""
    values = np.asarray(similarities, float)
    counts = np.stack([values, 1 - values, 0 * values], axis=-1)
    return Series("d", method, support, "quartets", range(values.shape[1]), counts, main=True)


def test_means_by_hand():
    """A group of two resolves the 6 quartets that hold it; two such groups share one of those."""
    means = frames(True)[tables.MEANS].query("method == 'p' and unit == 'quartets'")
    assert means[["s", "d", "r"]].to_numpy().tolist() == [[11, 0, 4], [6, 0, 9], [6, 0, 9]]
    assert means.similarity.tolist() == pytest.approx([26 / 30, 21 / 30, 21 / 30])


def test_whole_series_reverse_the_verdict_that_cutting_one_gives():
    def quartets(whole):
        rows = frames(whole)[tables.VERDICT].query("unit == 'quartets'")
        return rows[["method", "support", "threshold", "could_be_best"]].to_numpy().tolist()

    assert quartets(True) == [["mk", "posterior-compatible", 0, True], ["p", GC.name, -50, False]]
    assert quartets(False) == [["p", GC.name, -50, True], ["mk", "posterior", 90, False]]


def test_the_sentences():
    first, could, _, published, bits, splits = ranking.answer(frames(True))
    assert first == (
        "Counting quartets on 8 matrices, mk has the highest mean similarity to the true tree, "
        "1.000, keeping groups with posterior-compatible of at least 0 (none does better than the "
        "lowest of its series)."
    )
    assert could.startswith("Could be best: mk. Significantly worse: p (-0.133).")
    assert published == (
        "As trees are usually published, the similarities are: strict consensus, p 0.867; GC of 0 "
        "or more, p 0.700; majority rule, mk 0.700. So published, p (strict consensus) leads mk "
        "(majority rule) by 0.167. With each at its best it trails by 0.133, so the summary alone "
        "adds 0.300."
    )
    assert bits.startswith("Counting information on 8 matrices, mk has the highest")
    assert splits.startswith("Counting splits on 8 matrices, mk has the highest")


def test_equal_methods_tie_and_their_summaries_explain_nothing():
    scores = dict.fromkeys("pq", scores_of("p", GC.name, {AB: 80, CE: -10}))
    every = all_series("d", scores, dict.fromkeys("pq", THRESHOLDS["p"]), True)
    found = {table: DataFrame(rows) for table, rows in benchmark_rows(every, scores, 1).items()}
    first, could, *_, published, _, _ = ranking.answer(found)
    assert "p and q tie" in first and could.startswith("Could be best: p and q. (")
    assert published.endswith("so the summary alone adds 0.000.")


def test_the_triangles_draw_the_series_of_the_verdict():
    found = frames(True)
    main = ternary.main_series(found[tables.MEANS], found[tables.BEST])
    parsimony, mk = ternary._method_lines(main, "quartets", ["p", "mk"])
    assert parsimony.best * 15 == pytest.approx([11, 0, 4]) and mk.best.tolist() == [1, 0, 0]


def test_only_probabilities_get_the_diagonal_and_every_band_gets_its_interval():
    bands = frames(True)[tables.CALIBRATION]
    gc, posterior = curves.calibration(bands, ["p", "mk"]).axes
    for axes, method, diagonals in ((gc, "p", 0), (posterior, "mk", 1)):
        assert sum(line.get_linestyle() == ":" for line in axes.lines) == diagonals
        ends = np.array(axes.collections[0].get_segments())[:, :, 1]
        assert ends == pytest.approx(bands[bands.method == method][["low", "high"]].to_numpy())


@pytest.mark.parametrize("methods", [3, 6, 9])
def test_at_most_one_study_in_twenty_calls_an_equally_good_method_worse(methods):
    """Matrices differ, and each method's threshold is picked on the same matrices too."""
    rng, studies = np.random.default_rng(methods), 1500
    wrong = 0
    for _ in range(studies):
        shared = rng.normal(0.8, 0.05, (20, 1))
        own = rng.normal(0, 0.03, (methods, 20, 1)) + rng.normal(0, 0.01, (methods, 20, 4))
        best = [series_of(shared + each).at_best() for each in own]
        others = verdict.against_the_best(best, verdict.paired)[1]
        wrong += any(p < 0.05 for _, p in others.values())
    assert wrong / studies <= 0.05


def test_a_method_that_is_worse_is_found_and_its_p_allows_for_every_pair():
    a, b, c = np.random.default_rng(0).normal([[0.8], [0.8], [0.7]], 0.03, (3, 20))
    top, others = verdict.against_the_best([a, b, c], verdict.paired)
    raw = sorted(stats.ttest_rel(*pair).pvalue for pair in ((a, c), (b, c)))
    assert others[1 - top][1] > 0.05
    assert any(others[2][1] == pytest.approx(p) for p in (3 * raw[0], max(3 * raw[0], 2 * raw[1])))


def test_the_range_of_thresholds_holds_the_truly_best_and_not_the_clearly_worse():
    rng, curve = np.random.default_rng(0), 0.8 - 0.002 * (np.arange(21) - 8) ** 2
    ranges = [series_of(curve + rng.normal(0, 0.03, (20, 21))).best_range() for _ in range(100)]
    assert np.mean([low <= 8 <= high for low, high in ranges]) >= 0.9
    assert min(low for low, _ in ranges) >= 2 and max(high for _, high in ranges) <= 14


def test_the_ends_of_a_series():
    ends = [[0.9, 0.9, 0.8], [0.8, 0.9, 0.8], [0.7, 0.8, 0.9], [0.9]]
    assert [series_of([each]).end_of_series() for each in ends] == ["lowest", "", "highest", ""]


@pytest.mark.parametrize("spread", [1000, 2])
def test_calibration_intervals_cover_the_truth_when_splits_go_by_matrix(spread):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(500):
        owner = np.repeat(np.arange(20), 10)
        true = rng.random(200) < rng.beta(0.7 * spread, 0.3 * spread, 20)[owner]
        _, low, high = clustered_share(true, owner)
        covered += low <= 0.7 <= high
    assert 0.93 <= covered / 500 <= 0.99


def test_bands_of_support_by_hand():
    splits = Splits(np.array([1, 2, 2, np.inf]), np.array([False, True, False, True]), np.arange(4))
    series = Series("d", "m", BREMER, "splits", (0, 1, 2, 3), np.zeros((4, 4, 3)))
    rows = [
        (r["from"], r["to"], r["splits"], r["true"]) for r in summaries.calibration(series, splits)
    ]
    assert rows == [(0, 1, 1, 0), (1, 2, 2, 50)]


def test_a_trend_by_hand():
    rows = list(summaries.trend(series_of([[0.5], [0.7], [0.9]]), "rate", [2, 1, 2]))
    found = [(row["value"], row["similarity"], row["replicates"]) for row in rows]
    assert found == [(1, pytest.approx(0.7), 1), (2, pytest.approx(0.7), 2)]


def test_selecting_replicates_keeps_each_with_its_own_splits(tmp_path):
    each = [scores_of("p", GC.name, values, 1) for values in ({AB: 1}, {CE: 2}, {CD: 3, EF: 4})]
    (tmp_path / "s.npz").write_bytes(Scores.joined(each).as_bytes())
    chosen = Scores.load(tmp_path / "s.npz").select(np.array([False, True, True]))
    values, true, owner = (each.tolist() for each in chosen.splits[GC.name])
    assert (values, true, owner) == ([2, 3, 4], [False, True, True], [0, 1, 1])
    assert chosen.published["strict consensus"][:, 0, 1].tolist() == [[0, 1, 2], [2, 0, 1]]

"""Designs of a study: true trees, deleted taxa, paired cells, and one answer for a grid."""

import numpy as np
import pytest
from helpers import FISHES, measured_tree, rows_of, run_study
from pandas import DataFrame
from scipy import stats

from cladebench import CladebenchError, SimulationSettings, parse_trees, read_matrix, read_tree
from cladebench import simulate_matrix as simulate
from cladebench.compare.counts import UNITS, Reference
from cladebench.compare.grids import Grid
from cladebench.compare.scores import Scores
from cladebench.compare.series import Series
from cladebench.core.analysis import Analysis
from cladebench.core.consensus import Consensus
from cladebench.core.support import POSTERIOR_COMPATIBLE
from cladebench.formats.matrix_writers import nexus_matrix
from cladebench.formats.tree_writers import newick
from cladebench.report import grids
from cladebench.study.plan import make_plan
from cladebench.study.preflight import preflight
from cladebench.study.true_trees import TreeSample

METHODS = {"equal": {"type": "parsimony", "replicates": 20}}
DATED = "(((a:1,b:1):1,(f:0.5,c:1):1):1,((d:1,g:0.2):1,(e:1.5,h:0.1):0.5):1);"


def planned(**dataset):
    plan = make_plan({"name": "x", "datasets": {"d": dataset}, "methods": METHODS})
    preflight(plan)
    return plan


def write_pairs(folder, *numbers, matrix="run_{}.nex", tree="run_tree_{}.nwk"):
    """Each matrix is so large that parsimony finds its own tree."""
    for number in numbers:
        true = measured_tree(np.random.default_rng(number), 8)
        true.lengths[:-1] = 0.05
        text = nexus_matrix(simulate(true, SimulationSettings(characters=400, rate=1)))
        for name, content in ((matrix, text), (tree, newick(true))):
            (path := folder / name.format(number)).parent.mkdir(exist_ok=True)
            path.write_text(content)


@pytest.mark.parametrize(
    ("matrix", "tree", "patterns"),
    [
        ("run_{}.nex", "run_tree_{}.nwk", ("run_*.nex", "run_tree_*.nwk")),
        ("run_{}.nex", "run_tree_{}.nex", ("run_*.nex", "run_tree_*.nex")),
        ("m/{}.nex", "t/{}.nwk", ("m", "t")),
        ("r{}/data.nex", "r{}/true.nwk", ("r*/data.nex", "./r*/true.nwk")),
        ("{}_data.nex", "tree{}.nwk", ("*_data.nex", "tree*.nwk")),
    ],
)
def test_patterns_pair_each_matrix_with_its_tree(tmp_path, monkeypatch, matrix, tree, patterns):
    monkeypatch.chdir(tmp_path)
    write_pairs(tmp_path, 1, 2, 10, matrix=matrix, tree=tree)
    [dataset] = planned(matrices=patterns[0], tree=patterns[1]).datasets.values()
    pairs = set(zip(dataset.matrices, dataset.tree_files(), strict=True))
    assert pairs == {(matrix.format(number), tree.format(number)) for number in (1, 2, 10)}


@pytest.mark.parametrize(
    ("gone", "cause"),
    [("run_tree_2.nwk", "is the tree of run_2.nex"), ("run_2.nex", "run_tree_2.nwk has no matrix")],
)
def test_a_file_without_its_partner_is_refused(tmp_path, monkeypatch, gone, cause):
    monkeypatch.chdir(tmp_path)
    write_pairs(tmp_path, 1, 2)
    (tmp_path / gone).unlink()
    with pytest.raises(CladebenchError, match=cause):
        planned(matrices="run_*.nex", tree="run_tree_*.nwk")


def test_a_sample_gives_each_tree_after_its_burnin_once_before_any_twice(tmp_path):
    trees = (f"tree gen.{n} = ((a:{n},b:1):1,c:1,d:1);" for n in range(8))
    (tmp_path / "run.t").write_text(f"#NEXUS\nbegin trees;\n{chr(10).join(trees)}\nend;")
    for burnin, first in ((None, 2), (0, 0), (0.5, 4)):
        sample = TreeSample([tmp_path / "run.t"], burnin)
        drawn = [sample.draw(number, 1) for number in range(8 - first)]
        assert sorted(tree.lengths[0] for tree, _ in drawn) == list(range(first, 8))
        assert all(place == f"run.t, tree {tree.lengths[0] + 1:.0f}" for tree, place in drawn)


@pytest.mark.parametrize(
    ("tree", "more", "simulation", "cause"),
    [
        ("((a,b),(c,d),(e,f));", {"score_on": "extant"}, {}, "needs a dated tree"),
        ("((a,b),(c,d),(e,f));", {}, {"delete_fossils": 1}, "needs a dated tree"),
        (DATED, {"score_on": ["a", "b", "c"]}, {}, "at least 4 taxa"),
        (DATED, {"score_on": ["a", "b", "c", "d"]}, {"delete": "d"}, "no taxon 'd'"),
        (DATED, {}, {"delete": "a, z"}, "no taxon 'z'"),
        (f"{DATED}\n(a,b,c,d,e);", {}, {}, "tree 2: the true tree must be fully resolved"),
        (DATED, {}, {"model": ["mk", "skewed"], "changes": 3}, "changes applies only"),
    ],
)
def test_a_faulty_design_is_refused_before_any_job(tmp_path, tree, more, simulation, cause):
    (tmp_path / "t.nwk").write_text(tree)
    given = {"characters": 9, "rate": 1} | simulation
    with pytest.raises(CladebenchError, match=cause):
        planned(tree=str(tmp_path / "t.nwk"), replicates=2, simulate=given, **more)


def test_scores_on_some_taxa_keep_a_split_while_any_that_gives_it_is_kept():
    [tree] = parse_trees("(a,b,(f,(c,(d,g))));")
    bit = {name: 1 << row for row, name in enumerate(tree.taxa)}
    splits = tuple(sum(map(bit.get, side)) for side in ("fcdg", "cdg", "dg"))
    consensus = Consensus(tree.taxa, splits, {"posterior": np.array([40.0, 70, 99])})
    reference, levels = Reference(tree.without("fg")), {POSTERIOR_COMPATIBLE: [30, 60, 80]}
    counts = Scores.of(Analysis(consensus), reference, levels, {}).counts["posterior-compatible"]
    assert counts[0, :, 0].tolist() == [[1, 0, 0], [1, 0, 0], [0, 0, 1]]


def grid_of(similarities):
    """From (cells, methods, replicates)."""
    grid = Grid("g", whole=True)
    for cell, methods in enumerate(similarities):
        counts = np.stack([methods, 1 - methods, 0 * methods], axis=2)[:, :, None] * (cell + 1)
        names = ((f"m{n}", unit, each) for n, each in enumerate(counts) for unit in UNITS)
        every = [
            Series(f"c{cell}", m, POSTERIOR_COMPATIBLE, u, [0], c, 0, True) for m, u, c in names
        ]
        grid.add({"size": cell}, every)
    return DataFrame(grid.overall()), DataFrame(grid.contrasts())


def shared_noise(rng):
    """Cells that share their trees share most of their luck."""
    return 0.8 + rng.normal(0, 0.03, (1, 2, 20)) + rng.normal(0, 0.01, (3, 2, 20))


def test_a_grid_finds_a_known_effect_and_a_known_disagreement():
    values = shared_noise(np.random.default_rng(1))
    values[0, 0] += 0.08
    values[2, 0] -= 0.08
    overall, contrasts = grid_of(values)
    rows = overall[overall.unit == "quartets"].set_index("method")
    assert rows.similarity["m0"] == pytest.approx(values[:, 0].mean())
    assert rows.worst_cell.to_dict() == {"m0": "c2", "m1": "c0"}
    assert "The cells disagree" in " ".join(grids.answer(overall))
    row = contrasts.query("unit == 'quartets' and method == 'm0' and value == 2").iloc[0]
    assert row.p == pytest.approx(stats.ttest_rel(values[2, 0], values[0, 0]).pvalue)
    [sentence] = grids.effects(contrasts)
    assert f"in 2 of 4 comparisons, most for: m0 {row.difference:+.3f} at 2" in sentence


def test_a_grid_with_no_effect_seldom_claims_one():
    rng, worse, changed = np.random.default_rng(2), 0, 0
    for _ in range(60):
        overall, contrasts = grid_of(shared_noise(rng))
        worse += not overall.could_be_best.all()
        changed += (contrasts.query("method == 'm0'").p_holm < 0.05).any()
    assert worse <= 7 and changed <= 7


def test_the_designs_run_as_a_study(tmp_path):
    write_pairs(tmp_path, 1, 2, 3)
    (tmp_path / "dated.nwk").write_text(
        f"{DATED}\n{DATED.replace('a', 'x').replace('c', 'a').replace('x', 'c')}"
    )
    fossils = {"characters": 30, "rate": 0.2, "clock_sd": 0.3, "delete_fossils": [0, 1]}
    like = {"like": str(FISHES), "model": "homoplasy"}
    shape = {"shape": "balanced", "tips": read_matrix(FISHES).n_taxa}
    datasets = {
        "own": {"matrices": "run_*.nex", "tree": "run_tree_*.nwk"},
        "fossils": {"tree": "dated.nwk", "replicates": 2, "simulate": fossils},
        "like": {"tree": shape, "replicates": 1, "simulate": like},
    }
    datasets["fossils"] |= {"paired": True, "score_on": "extant"}
    study = {"name": "s", "datasets": datasets, "methods": METHODS, "figures": {"dpi": 50}}
    said, results = run_study(tmp_path, study), tmp_path / "results/s"
    assert "Counting quartets over 2 cells" in said
    scores = [row for row in rows_of(results / "tables/scores.tsv") if row["unit"] == "quartets"]
    assert {row["d"] for row in scores if row["dataset"] == "own"} == {"0"}
    totals = {sum(int(row[c]) for c in "sdr") for row in scores if "fossils" in row["dataset"]}
    assert totals == {5}
    whole, extant = map(read_matrix, sorted(results.glob("matrices/fossils*/*/0002/matrix.nex")))
    assert sorted(extant.taxa) == list("abcde")
    assert (extant.cells == whole.cells[list(map(whole.taxa.index, extant.taxa))]).all()
    first, second = map(read_tree, sorted(results.glob("matrices/fossils*0-*/*/*/true-tree.nwk")))
    assert first.splits() != second.with_taxa(first.taxa).splits()
    replicates = rows_of(results / "tables/replicates.tsv")
    assert [row["true_tree"] for row in replicates[:3]] == [f"run_tree_{n}.nwk" for n in "123"]
    assert float(replicates[-1]["setting.changes"]) > 1
    page = (results / "report.html").read_text("utf-8")
    assert "each with its own true tree" in page and "pruned to the extant taxa" in page

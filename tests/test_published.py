"""Against the results of TNT and of the R package Quartet on the matrices of Smith (2019)."""

from fractions import Fraction
from itertools import groupby

import numpy as np
import pytest
from helpers import ROOT, rows_of, split_of

from cladebench import ParsimonySettings, read_matrix, read_tree, search
from cladebench.compare.counts import UNITS, Reference
from cladebench.core.consensus import Consensus, shared_consensus
from cladebench.core.support import Support
from cladebench.engines.parsimony.scoring import Fit

COMBINED = ("k2", "k3", "k5", "k10")


@pytest.fixture
def folder(reference):
    return reference / "congreve-lamsdell"


def by_analysis(rows):
    found = {}
    for row in rows:
        found.setdefault((row["matrix"], row.get("method", "mk")), []).append(row)
    return found


def settings_of(method, **more):
    return ParsimonySettings(concavity=None if method == "equal" else int(method[1:]), **more)


def exact_score(matrix, tree, k):
    """Of a binary matrix, by Fitch's algorithm on Python sets and in exact fractions."""
    total = 0
    for column in matrix.cells.T:
        sets, steps = [{cell} for cell in column] + [None] * (matrix.n_taxa - 2), 0
        for node, parent in enumerate(tree.parent[:-1]):
            common = sets[node] & (sets[parent] or sets[node])
            steps += not common
            sets[parent] = common or sets[node] | sets[parent]
        total += Fraction(steps - 1, steps - 1 + k) if k else steps
    return total


def test_scores_and_consensus_are_those_of_tnt(folder):
    """Where ours lacks a group, we have a tree without it that is exactly as good."""
    theirs = by_analysis(rows_of(folder / "tnt-supports.tsv"))
    for row in rows_of(folder / "tnt-optima.tsv"):
        matrix = read_matrix(folder / "matrices" / f"{row['matrix']}.nex")
        settings = settings_of(row["method"], support=[])
        found = search(matrix, settings)
        assert found.summary["score"] == pytest.approx(float(row["score"]), abs=1e-6)
        listed = theirs.get((row["matrix"], row["method"]), [])
        splits = {split_of(each["split"], matrix.taxa) for each in listed}
        assert set(found.consensus.splits) <= splits
        for split in splits - set(found.consensus.splits):
            like_theirs = next(tree for tree in found.trees if splits <= tree.splits())
            lacking = next(tree for tree in found.trees if split not in tree.splits())
            k = int(settings.concavity or 0)
            assert exact_score(matrix, lacking, k) == exact_score(matrix, like_theirs, k)


@pytest.mark.parametrize("method", ["equal", "k3"])
def test_supports_agree_with_tnt(folder, method):
    theirs, errors = by_analysis(rows_of(folder / "tnt-supports.tsv")), []
    for name in ("001", "002", "003"):
        matrix = read_matrix(folder / "matrices" / f"{name}.nex")
        settings = settings_of(method, support=["symmetric", "bremer"], replicates=3000)
        ours = search(matrix, settings).consensus
        for row in theirs[name, method]:
            split, level = split_of(row["split"], matrix.taxa), int(row["bremer_levels_survived"])
            errors.append(ours.values("symmetric-gc")[split] - float(row["symmetric_gc"]))
            bound = level + 1 if method == "equal" else 0.73 ** (19 - level)
            assert level == 20 or ours.values("bremer")[split] <= bound + 1e-9
    assert abs(np.mean(errors)) < 2 and np.sqrt(np.mean(np.square(errors))) < 3


def as_consensus(rows, support, taxa):
    column = {"posterior": "posterior_at_least"}.get(support, support.replace("-", "_"))
    values = np.array([float(row[column]) for row in rows])
    return Consensus(taxa, tuple(split_of(row["split"], taxa) for row in rows), {support: values})


def test_counts_are_those_of_the_r_package(folder):
    true = Reference(read_tree(ROOT / "data/trees/trilobites.nwk"))
    assert true.splits == read_tree(folder / "generative-tree.nwk").with_taxa(true.taxa).splits()
    listed = by_analysis(
        rows_of(folder / "tnt-supports.tsv") + rows_of(folder / "mrbayes-splits.tsv")
    )
    checked = 0
    for key, run in groupby(
        rows_of(folder / "published-scores.tsv"), lambda r: (r["matrix"], r["method"], r["support"])
    ):
        if key[1] == "k-consensus":
            parts = [as_consensus(listed[key[0], k], key[2], true.taxa) for k in COMBINED]
            consensus = shared_consensus(parts)
        else:
            consensus = as_consensus(listed.get(key[:2], []), key[2], true.taxa)
        rows, values = list(run), consensus.supports[key[2]]
        kept = Support.named(key[2]).survives(
            values, np.array([[float(row["threshold"])] for row in rows])
        )
        for row, counts in zip(rows, true.series(consensus, kept), strict=True):
            assert counts[UNITS.index(row["unit"])].tolist() == [int(row[c]) for c in "sdr"], row
            checked += 1
    assert checked > 10_000


def test_the_best_known_tree_of_the_psarolepid_matrix(reference):
    matrix = read_matrix(reference / "psarolepids/stand-in.nex")
    assert Fit.of(matrix, read_tree(reference / "psarolepids/length-821.nwk")).length == [821]
    assert search(matrix, ParsimonySettings(support=[])).summary["score"] <= 821

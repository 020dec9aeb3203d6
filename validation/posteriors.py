"""Split posteriors: the native sampler beside long MrBayes runs, and both beside published ones.

Differences are in points, given as their mean and their worst size.
Runs are kept in results/validation/, and are not repeated while they are there.
"""

import re

import numpy as np
import pandas as pd

from benchmarks.common import ROOT, published, reference, show
from cladebench import (
    BayesSettings,
    MatrixSettings,
    read_analysis,
    read_matrix,
    sample,
    write_analysis,
)
from cladebench.core.names import listing
from cladebench.core.splits import SplitTable
from cladebench.core.tree import members, taxon_set
from validation import windows

MODEL = {"states": "highest-symbol", "correction": "binary"}
MINJINIA = "Minjinia_MrBayes_unpartitioned.nex"
KEPT = ROOT / "results" / "validation"


def analysis(name, matrix, **given):
    folder = KEPT / name
    if not (folder / "summary.json").exists():
        write_analysis(matrix, sample(matrix, BayesSettings(**MODEL, **given)), folder)
    return read_analysis(folder, samples=16_000)


def shares(forest, weights=None):
    """Every split's percentage, given each tree's share of the posterior if they differ."""
    table = SplitTable.of(forest)
    weights = np.full(len(forest), 1 / len(forest)) if weights is None else weights
    sums = np.bincount(table.numbers.ravel(), weights.repeat(table.numbers.shape[1]))
    return {split: 100 * sums[number] for number, split in table.ranked(sums)}


def errors(ours, theirs, least=10):
    """Of the splits that reach `least` in either."""
    splits = [s for s in ours | theirs if max(ours.get(s, 0), theirs.get(s, 0)) >= least]
    return {split: ours.get(split, 0) - theirs.get(split, 0) for split in splits}


def summary(differences):
    sizes = np.abs(list(differences))
    return f"{sizes.mean():.2f}, {sizes.max():.1f}"


def congreve_lamsdell():
    archive = pd.read_csv(reference("congreve-lamsdell/mrbayes-splits.tsv"), sep="\t")
    show("Matrix", "Native - MrBayes", "MrBayes's two sets", "Shape below 0.4", "Native - Smith")
    for number in (3, 9, 14, 21, 27):
        matrix = read_matrix(published(number))
        native = analysis(f"native-{number}", matrix, asdsf=0.004)
        settings = BayesSettings(engine="mrbayes", **MODEL).completed()
        sets = list(windows.posteriors(matrix, settings, KEPT / f"mrbayes-{number}"))
        first, second = (shares(forest, weights) for forest, _, weights in sets)
        theirs = {s: (first.get(s, 0) + second.get(s, 0)) / 2 for s in first | second}
        ours = shares(native.trees)
        low = [np.mean(native.trace["shape"] < 0.4), *(w @ (a < 0.4) for _, a, w in sets)]
        smith = {  # his are rounded down to 2.5
            taxon_set(map(matrix.taxa.index, row.split.split(","))): min(
                row.posterior_at_least + 1.25, 100
            )
            for row in archive[archive.matrix == number].itertuples()
        }
        show(
            number,
            summary(errors(ours, theirs).values()),
            summary(errors(first, second).values()),
            "{:.0%}; {:.0%}, {:.0%}".format(*low),
            summary(ours[s] - smith[s] for s in smith),
        )


def minjinia(name, changes):
    matrix = read_matrix(reference(f"files/{MINJINIA}"), changes)
    parts, stats = (
        reference(f"tool-output/mrbayes/{MINJINIA}.{end}").read_text() for end in ("parts", "tstat")
    )
    splits = {
        key: int(stars[::-1].translate({46: "0", 42: "1"}), 2)
        for key, stars in re.findall(r"^(\d+)\t(\S+)", parts, re.M)
    }
    rows = {splits[row[0]]: row for row in map(str.split, stats.splitlines()[2:])}
    native = analysis(name, matrix, asdsf=0.005)
    ours = shares(native.trees)
    found = errors(ours, {split: 100 * float(row[2]) for split, row in rows.items()})
    listed = {split: error for split, error in found.items() if split in rows}
    length = native.trace["tree_length"].mean()
    show(name, summary(listed.values()), f"{len(listed)} splits", f"tree length {length:.3f}")
    for split, error in found.items():
        if abs(error) > 10 and (split in rows or error > 20):  # they list only those above 10
            taxa = listing([matrix.taxa[taxon] for taxon in members(split)], 4)
            show(taxa, f"ours {ours.get(split, 0):.0f}", f"their runs {rows.get(split, ())[4:6]}")


if __name__ == "__main__":
    congreve_lamsdell()
    minjinia("minjinia", MatrixSettings())
    # MrBayes ignores the file's ctype line, because no lset or prset follows it.
    minjinia("minjinia-unordered", MatrixSettings(unordered="1-284"))

"""Split posteriors: the native sampler beside long MrBayes runs, and both beside published ones.

Differences are given as their mean and their worst size. "Unvisited" is the share of the native
samples whose gamma shape is lower than any that MrBayes reached.
Runs are kept in results/validation/, and are not repeated while they are there.
"""

import re

import numpy as np
import pandas as pd

from benchmarks.common import ROOT, published, reference, show
from cladebench import BayesSettings, read_analysis, read_matrix, sample, write_analysis
from cladebench.core.names import listing
from cladebench.core.splits import SplitTable
from cladebench.core.tree import members, taxon_set

MODEL = {"states": "highest-symbol", "correction": "binary"}
MINJINIA = "Minjinia_MrBayes_unpartitioned.nex"


def analysis(name, matrix, **given):
    folder = ROOT / "results" / "validation" / name
    if not (folder / "summary.json").exists():
        write_analysis(matrix, sample(matrix, BayesSettings(**MODEL, **given)), folder)
    return read_analysis(folder, samples=16_000)


def shares(forest):
    """Every split's percentage."""
    table = SplitTable.of(forest)
    counts = table.counts()
    return {split: 100 * counts[number] / len(forest) for number, split in table.ranked(counts)}


def errors(ours, theirs, least=10):
    """Of the splits that reach `least` in either."""
    splits = [s for s in ours | theirs if max(ours.get(s, 0), theirs.get(s, 0)) >= least]
    return {split: ours.get(split, 0) - theirs.get(split, 0) for split in splits}


def summary(differences):
    sizes = np.abs(list(differences))
    return f"{sizes.mean():.2f}, {sizes.max():.1f}"


def congreve_lamsdell():
    archive = pd.read_csv(reference("congreve-lamsdell/mrbayes-splits.tsv"), sep="\t")
    show(
        "Matrix",
        "Native - MrBayes",
        "Unvisited (%)",
        "The same, without that",
        "MrBayes - Smith",
        "Native - Smith",
    )
    for number in (3, 9, 14, 21, 27):
        matrix = read_matrix(published(number))
        native = analysis(f"native-{number}", matrix, asdsf=0.004)
        mrbayes = analysis(
            f"mrbayes-{number}", matrix, engine="mrbayes", chains=1, generations=10**6
        )
        visited = native.trace["shape"] >= mrbayes.trace["shape"].min()
        ours, theirs, part = map(shares, (native.trees, mrbayes.trees, native.trees.take(visited)))
        smith = {  # his are rounded down to 2.5
            taxon_set(map(matrix.taxa.index, row.split.split(","))): min(
                row.posterior_at_least + 1.25, 100
            )
            for row in archive[archive.matrix == number].itertuples()
        }
        whole, same_mode = (summary(errors(each, theirs).values()) for each in (ours, part))
        against_smith = (summary(each[s] - smith[s] for s in smith) for each in (theirs, ours))
        show(number, whole, round(100 * (~visited).mean()), same_mode, *against_smith)


def minjinia():
    matrix = read_matrix(reference(f"files/{MINJINIA}"))
    parts, stats = (
        reference(f"tool-output/mrbayes/{MINJINIA}.{end}").read_text() for end in ("parts", "tstat")
    )
    splits = {
        key: int(stars[::-1].translate({46: "0", 42: "1"}), 2)
        for key, stars in re.findall(r"^(\d+)\t(\S+)", parts, re.M)
    }
    rows = {splits[row[0]]: row for row in map(str.split, stats.splitlines()[2:])}
    ours = shares(analysis("native-minjinia", matrix, asdsf=0.005).trees)
    found = errors(ours, {split: 100 * float(row[2]) for split, row in rows.items()})
    listed = {split: error for split, error in found.items() if split in rows}
    show("Minjinia", summary(listed.values()), f"{len(listed)} splits")
    for split, error in found.items():
        if abs(error) > 10 and (split in rows or error > 20):  # they list only those above 10
            taxa = listing([matrix.taxa[taxon] for taxon in members(split)], 4)
            show(taxa, f"ours {ours.get(split, 0):.0f}", f"their runs {rows.get(split, ())[4:6]}")


if __name__ == "__main__":
    congreve_lamsdell()
    minjinia()

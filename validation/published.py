"""The study on the published CL matrices, beside the results of Smith (2019).

Its argument is the results folder of config/studies/congreve-lamsdell-published.yaml.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import reference, show
from cladebench import read_analysis
from cladebench.core.tree import taxon_set

MEASURES = ["symmetric-frequency", "symmetric-gc", "jackknife-frequency", "jackknife-gc"]


def table(path):
    return pd.read_csv(path, sep="\t", dtype={"matrix": str})


def similarities(results):
    theirs = table(reference("congreve-lamsdell/published-means.tsv")).query("unit == 'quartets'")
    theirs["similarity"] = (theirs.s + theirs.r / 2) / (theirs.s + theirs.d + theirs.r)
    paper = theirs.groupby(["method", "support"]).similarity.max()
    ours = table(results / "tables/best.tsv").query("dataset == 'published' and unit == 'quartets'")
    show("Method", "Ours", "Smith's", "Difference", "Threshold", "Unconverged")
    for row in ours[ours.main].itertuples():
        other = paper.get((row.method, row.support), np.nan)
        show(
            row.method,
            row.similarity,
            other,
            row.similarity - other,
            row.threshold,
            row.unconverged,
        )


def supports(results):
    show("Method", *(f"{name}: bias, RMS" for name in MEASURES), "Bremer above TNT's bound")
    for method, rows in table(reference("congreve-lamsdell/tnt-supports.tsv")).groupby("method"):
        errors, above = [], 0
        for matrix, groups in rows.groupby("matrix"):
            [folder] = results.glob(f"analyses/published/{method}/*/{matrix}")
            ours = read_analysis(folder, with_trees=False).consensus
            for group in groups.to_dict("records"):
                split = taxon_set(map(ours.taxa.index, group["split"].split(",")))
                if split in ours.splits:
                    errors.append(
                        [ours.values(m)[split] - group[m.replace("-", "_")] for m in MEASURES]
                    )
                    level = group["bremer_levels_survived"]
                    bound = level + 1 if method == "equal" else 0.73 ** (19 - level)
                    above += level < 20 and ours.values("bremer")[split] > bound + 1e-9
        pairs = zip(
            np.mean(errors, axis=0), np.sqrt(np.mean(np.square(errors), axis=0)), strict=True
        )
        show(method, *(f"{bias:+.2f}, {rms:.2f}" for bias, rms in pairs), above)


if __name__ == "__main__":
    similarities(Path(sys.argv[1]))
    supports(Path(sys.argv[1]))

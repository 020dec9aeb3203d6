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


def claims(results):
    """The rows of the study's tables that bear on the paper's claims."""
    best, tests, matched = (
        table(results / f"tables/{n}.tsv") for n in ("best", "tests", "matched")
    )
    whole = "dataset == 'published' and unit == 'quartets'"
    tests, matched = tests.query(whole), matched.query(f"{whole} and resolution >= 0.5")
    for rows, index, columns, values in (
        (best[best.main], ["dataset", "unit"], "method", "threshold"),
        (best[best.main], ["dataset", "unit"], "method", "similarity"),
        (best[best.main], ["dataset", "unit"], "method", "own_best_fully_resolved"),
        (tests.query("comparison == 'methods'"), "test", "method", ["p", "p_holm"]),
        (best.query(whole), "support", "method", "similarity"),
        (tests.query("comparison == 'supports'"), ["test", "support"], "method", "p_holm"),
        (tests.query("comparison == 'supports'"), ["test", "support"], "method", "p"),
        (matched, "resolution", "method", "accuracy"),
    ):
        wide = rows.pivot(index=index, columns=columns, values=values)
        print(f"\n{values}\n{wide.round(4).to_string(na_rep='')}")


if __name__ == "__main__":
    similarities(Path(sys.argv[1]))
    supports(Path(sys.argv[1]))
    claims(Path(sys.argv[1]))

"""Whole searches, Bremer support and resampling, beside phangorn. CPU time, on one core."""

import tempfile
from statistics import median

from benchmarks.common import cpu_time, in_r, published, reference, show
from cladebench import ParsimonySettings, read_matrix, search


def seconds(matrix, **given):
    return cpu_time(search, matrix, ParsimonySettings(**given))[1]


def resampling_rate(matrix, concavity, replicates):
    whole = seconds(matrix, concavity=concavity, replicates=replicates)
    return replicates / (whole - seconds(matrix, concavity=concavity, support=[]))


def phangorn(matrix, replicates):
    """Its reader has no ambiguous cells, so those go as missing."""
    with tempfile.NamedTemporaryFile("w") as file:
        for row, name in enumerate(matrix.taxa):
            cells = (matrix.describe_cell(row, c) for c in range(matrix.n_characters))
            print(name, *(cell if cell.isdigit() else "?" for cell in cells), file=file, flush=True)
        return in_r("phangorn.R", file.name, replicates)


def main():
    small = [read_matrix(published(number)) for number in range(71, 101)]
    large = read_matrix(reference("search/Zhu2013.tnt"))
    seconds(small[0], support=["symmetric", "bremer"], replicates=1)
    peer = [median(each) for each in zip(*(phangorn(m, 50) for m in small[:3]), strict=True)]
    show("Job", "Equal weights", "Implied weights, k = 3", "phangorn, equal weights")
    for job, support, theirs in (("Search", [], 1000 * peer[0]), ("With Bremer", ["bremer"], "")):
        ours = ([1000 * seconds(m, concavity=k, support=support) for m in small] for k in (None, 3))
        show(f"{job}, CL (ms)", *(f"{median(t):.0f}, at most {max(t):.0f}" for t in ours), theirs)
    rates = (median(resampling_rate(m, k, 1000) for m in small[:9]) for k in (None, 3))
    show("Resampling, CL (replicates/s)", *rates, peer[1])
    rates = (resampling_rate(large, k, 200) for k in (None, 3))
    show("Resampling, Zhu2013 (replicates/s)", *rates, phangorn(large, 10)[1])


if __name__ == "__main__":
    main()

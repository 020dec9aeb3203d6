"""What is reported of Anquetin11, which has far more optimal trees than are kept, on ten seeds.

Each row should have the same tables and the same wildcards. Times are CPU seconds on one thread.
With `--all`, the other real matrices follow, on one seed.
"""

import argparse
import csv

import numpy as np

from benchmarks.common import cpu_time, reference, show
from cladebench import ParsimonySettings, read_matrix, search
from cladebench.compare.wildcards import find_wildcards
from cladebench.core.matrix import Matrix
from cladebench.engines.parsimony.challenges import checked
from cladebench.engines.parsimony.synapomorphies import synapomorphies
from cladebench.engines.parsimony.tables import parsimony_tables
from cladebench.engines.protocol import Task
from cladebench.models.criterion import Criterion

HEADINGS = (
    *("Matrix", "Seed", "Search, s", "Groups", "Changes on kept trees", "Changes listed"),
    *("Challenges, s", "Taxa pruned", "Groups then", "Wildcards, s"),
)


def analyse(name, matrix, seed, max_trees=1000):
    """A row, and then what should not depend on the seed: changes, ranges of steps, wildcards."""
    task, criterion = Task(matrix, seed=seed), Criterion()
    settings = ParsimonySettings(support=[], max_trees=max_trees)
    found, searching = cpu_time(search, matrix, settings, seed=seed)
    found, tabling = cpu_time(checked, task, found, criterion)
    tables = parsimony_tables(task, found, criterion, 0)
    wildcards, pruning = cpu_time(find_wildcards, matrix, found, criterion)
    splits, changes = found.consensus.splits, tables["synapomorphies.tsv"]
    row = [name, seed, searching, len(splits), len(synapomorphies(matrix, found.trees, splits))]
    row += [len(changes.splitlines()) - 1, tabling]
    row += [sum(wildcards.pruned).bit_count(), len(wildcards.consensus.splits), pruning]
    characters = csv.DictReader(tables["characters.tsv"].splitlines(), delimiter="\t")
    ranges = tuple((each["steps_min"], each["steps_max"]) for each in characters)
    return row, (changes, ranges, (tuple(wildcards.pruned), wildcards.consensus.splits))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="also try the other real matrices")
    everything = parser.parse_args().all
    path = reference("wildcards/Anquetin11.nex")
    analyse("", Matrix.from_cells("abcd", np.array([[1], [1], [2], [0]])), 1, 1)  # to compile
    show(*HEADINGS)
    show(*["---"] * len(HEADINGS))
    results = []
    for seed in range(1, 11):
        row, result = analyse(path.stem, read_matrix(path).for_analysis(), seed)
        show(*row)
        results.append(result)
    others = [*sorted(path.parent.glob("*.nex")), *sorted(reference("search").glob("*.tnt"))]
    for other in others if everything else ():
        if other != path:
            show(*analyse(other.stem, read_matrix(other).for_analysis(), 1)[0])
    changes, ranges, wildcards = (len(set(each)) for each in zip(*results, strict=True))
    print(
        f"\nDistinct over the ten seeds: lists of changes, {changes}; ranges of steps, {ranges}; "
        f"wildcards with their consensus, {wildcards}."
    )


if __name__ == "__main__":
    main()

"""Do a capped search's diagnoses depend on the seed, and are the costs of places the lowest?

The first table has the number of distinct results of five seeds on Anquetin11, which should be 1.
The second compares the cost of some places with the best of three full attempts at each.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.common import cpu_time, reference, show
from cladebench import ParsimonySettings, read_matrix, search
from cladebench.compare.attachments import on_consensus
from cladebench.compare.nodes import Nodes
from cladebench.compare.wildcards import find_wildcards
from cladebench.core.constraints import Constraint
from cladebench.core.rooting import root_on
from cladebench.core.tree import is_trivial, restored
from cladebench.diagnosis.ancestors import ancestral_states
from cladebench.diagnosis.apomorphies import Evidence, apomorphy_rows, evidence_of
from cladebench.diagnosis.placements import placements
from cladebench.engines.parsimony.coding import Columns
from cladebench.engines.parsimony.places import place_costs
from cladebench.engines.parsimony.search import Searcher
from cladebench.engines.parsimony.workspace import kernel_tree
from cladebench.engines.protocol import Task
from cladebench.engines.registry import engine_for
from cladebench.models.criterion import PLAIN

SETTINGS = ParsimonySettings(support=[])
ENGINE = engine_for(SETTINGS)
TRACED = [0, 20, 135, 153]  # characters, from 0
MOVED, PLACES = 40, 20  # a taxon, and how many of its places to check


def analysed(name, seed):
    task = Task(read_matrix(reference(f"wildcards/{name}.nex")).for_analysis(), seed=seed)
    found = ENGINE.checked(task, search(task.matrix, SETTINGS, seed=seed))
    return task, found, Nodes({"equal": found.consensus}, [0])


def results(seed):
    task, found, nodes = analysed("Anquetin11", seed)
    rooted = nodes.rooted["equal"]
    rows = apomorphy_rows(task.matrix, evidence_of(ENGINE, found, PLAIN), rooted, nodes.numbers)
    wildcards = find_wildcards(task.matrix, found, PLAIN)
    reduced = root_on(wildcards.consensus.tree(), [0])
    marks = (on_consensus(places, reduced) for places in wildcards.places)
    left = [task.matrix.taxa.index(name) for name in wildcards.consensus.taxa]
    matrix = replace(task.matrix.part(left), taxa=wildcards.consensus.taxa)
    numbers = {split: split for split in wildcards.consensus.splits}
    without = apomorphy_rows(
        matrix, Evidence.of(wildcards.optimal_trees(found), PLAIN), reduced, numbers
    )
    return {
        "Changes without wildcards": {tuple(row.values()) for row in without if row["unambiguous"]},
        "Unambiguous changes": {tuple(row.values()) for row in rows if row["unambiguous"]},
        "Ancestral states": set(ancestral_states(ENGINE, task, found, rooted, TRACED)),
        "Wildcards' places": {
            (taxa, kind, split)
            for taxa, each in zip(wildcards.pruned, marks, strict=True)
            for kind, splits in enumerate(each)
            for split in splits
        },
    }


def excesses(name):
    """How far each checked cost is above the full attempts', and the seconds that all took."""
    task, found, nodes = analysed(name, 1)
    n, columns = task.matrix.n_taxa, Columns.of(task.matrix, PLAIN)
    costs, example = partial(place_costs, task, found, PLAIN, MOVED), found.trees[0]
    placed, seconds = cpu_time(placements, MOVED, example, nodes, costs, None)
    best = Searcher(columns.problem()).improve(0, kernel_tree(example)).score
    everyone, places, excess = (1 << n) - 1, list(placed.costs), []
    for index in np.random.default_rng(0).choice(len(places), PLACES, replace=False):
        side = restored(places[index], everyone ^ 1 << MOVED)
        sides = (each for each in (side, side | 1 << MOVED) if not is_trivial(each, n))
        searcher = Searcher(columns.problem([Constraint(s, everyone ^ s) for s in sides]))
        full = min(searcher.attempt(seed).score for seed in range(3))
        excess.append(placed.costs[places[index]] - (full - best))
    return np.array(excess), len(places), seconds


def main():
    seeds = [results(seed) for seed in range(1, 6)]
    show("Result", "Distinct", "Fewest items", "Most", "In all")
    for name in seeds[0]:
        each = [frozenset(found[name]) for found in seeds]
        show(
            name, len(set(each)), min(map(len, each)), max(map(len, each)), len(set().union(*each))
        )
    show("Matrix", "Places", "CPU seconds", "Checked", "Too high", "By at most", "Lower")
    for name in ("Anquetin11", "Ruta07"):
        excess, places, seconds = excesses(name)
        show(name, places, seconds, PLACES, (excess > 0).sum(), excess.max(), (excess < 0).sum())


if __name__ == "__main__":
    main()

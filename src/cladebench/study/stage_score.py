"""The stage that collapses one method's consensus trees and scores them against the true ones."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from cladebench.compare.counts import Reference
from cladebench.core.consensus import POSTERIOR, survives
from cladebench.formats.results import FORMAT_VERSION, read_analysis, read_versioned_json
from cladebench.formats.trees import read_tree
from cladebench.study.jobs import ScoreJob
from cladebench.study.outputs import analysis_facts
from cladebench.study.running import working_on


@dataclass(frozen=True, eq=False)
class Scores:
    """One method on one dataset.

    counts: by support, int64 (replicates, thresholds, units, 3), holding s, d and r.
    values: by support, the value of every split of every consensus. `true` and `owner` say
    whether each is in the true tree, and which replicate it came from.
    facts: per replicate, its score or diagnostics.
    """

    counts: Mapping[str, np.ndarray]
    values: Mapping[str, np.ndarray]
    true: np.ndarray
    owner: np.ndarray
    facts: list[dict[str, Any]]

    def save(self, path: Path) -> None:
        arrays = {f"counts {name}": counts for name, counts in self.counts.items()}
        arrays |= {f"values {name}": values for name, values in self.values.items()}
        arrays |= {
            "true": self.true,
            "owner": self.owner,
            "facts": np.array(json.dumps(self.facts)),
        }
        with path.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, format_version=FORMAT_VERSION, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Scores":
        with np.load(path) as stored:
            counts, values = (
                {key.removeprefix(kind): stored[key] for key in stored if key.startswith(kind)}
                for kind in ("counts ", "values ")
            )
            return cls(
                counts, values, stored["true"], stored["owner"], json.loads(stored["facts"].item())
            )

    def select(self, chosen: np.ndarray) -> "Scores":
        """The scores of the replicates marked in bool (replicates)."""
        splits = chosen[self.owner]
        return Scores(
            {name: counts[chosen] for name, counts in self.counts.items()},
            {name: values[splits] for name, values in self.values.items()},
            self.true[splits],
            (np.cumsum(chosen) - 1)[self.owner[splits]],
            [facts for facts, kept in zip(self.facts, chosen, strict=True) if kept],
        )

    @property
    def unconverged(self) -> int:
        return sum(facts.get("converged") is False for facts in self.facts)


@lru_cache(maxsize=4)
def _shared_reference(path: str, rows: tuple[str, ...], taxa: tuple[str, ...]) -> Reference:
    return Reference(read_tree(path, rows).without(set(rows) - set(taxa)).with_taxa(taxa))


def reference_for(tree: str | None, matrix_folder: Path, taxa: tuple[str, ...]) -> Reference:
    """The true tree of one replicate: the dataset's, or the one on which it was simulated."""
    if tree is None:
        return Reference(read_tree(matrix_folder / "true-tree.nwk").with_taxa(taxa))
    rows = tuple(read_versioned_json(matrix_folder / "facts.json")["rows"])
    return _shared_reference(tree, rows, taxa)


def run(job: ScoreJob, path: Path, threads: int) -> None:
    counts: dict[str, list[np.ndarray]] = {name: [] for name in job.supports}
    values: dict[str, list[np.ndarray]] = {name: [] for name in job.supports}
    levels = {name: np.array(thresholds)[:, None] for name, thresholds in job.supports.items()}
    ends = np.cumsum([len(thresholds) for thresholds in levels.values()])[:-1]
    true, facts = [], []
    for replicate, folder in job.analyses.items():
        with working_on(f"{job.subject}, matrix {replicate}"):
            analysis = read_analysis(folder, with_trees=False)
            consensus = analysis.consensus
            reference = reference_for(job.tree, Path(job.matrices[replicate]), consensus.taxa)
            supports = {"none": np.zeros(len(consensus.splits)), **consensus.supports}
            supports["posterior-compatible"] = supports.get(POSTERIOR, supports["none"])
            kept = np.vstack([survives(name, supports[name], levels[name]) for name in levels])
            series = np.split(reference.series(consensus, kept), ends)
            for name, each in zip(levels, series, strict=True):
                counts[name].append(each)
                values[name].append(supports[name])
            true.append(reference.is_true(consensus.splits))
            facts.append(analysis_facts(analysis))
    Scores(
        {name: np.array(each) for name, each in counts.items()},
        {name: np.concatenate(each) for name, each in values.items()},
        np.concatenate(true),
        np.repeat(np.arange(len(true)), [len(each) for each in true]),
        facts,
    ).save(path)

"""`cladebench inspect`."""

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from cladebench.cli.options import add_matrix, written_matrix
from cladebench.core.characters import observed_states
from cladebench.core.matrix import Matrix, as_ranges
from cladebench.core.names import listing
from cladebench.models.criterion import PLAIN
from cladebench.models.parsimony import ParsimonyCharacters


def _used(matrix: Matrix) -> np.ndarray:
    """bool (characters): those that an analysis would use."""
    return matrix.active & ~np.isin(np.arange(matrix.n_characters), list(matrix.unsupported))


def _completeness(matrix: Matrix) -> np.ndarray:
    """For each taxon, the share of the characters in use that are scored or inapplicable."""
    known = ((matrix.cells > 0) | matrix.gaps)[:, _used(matrix)]
    return np.asarray(known.sum(axis=1) / max(known.shape[1], 1))


def _taxon_lines(matrix: Matrix) -> Iterator[str]:
    """A table of the taxa, the least complete first."""
    used, shares = _used(matrix), _completeness(matrix)
    yield f"\nCompleteness, over the {used.sum()} characters in use:"
    yield f"{'Known':>7}{'Scored':>8}{'Gaps':>6}{'Missing':>9}  Taxon"
    for taxon in np.argsort(shares, kind="stable"):
        scored, gaps = np.count_nonzero(matrix.cells[taxon, used]), matrix.gaps[taxon, used].sum()
        counts = f"{scored:8}{gaps:6}{used.sum() - scored - gaps:9}"
        yield f"{shares[taxon]:7.1%}{counts}  {matrix.taxa[taxon]}"


def _facts(matrix: Matrix) -> dict[str, Any]:
    """Characters count from 1. Shares are of the cells of discrete characters."""
    discrete = ~np.isin(np.arange(matrix.n_characters), list(matrix.unsupported))
    cells, gaps = matrix.cells[:, discrete], matrix.gaps[:, discrete]
    informative = ParsimonyCharacters.of(matrix, PLAIN).bounds().informative[discrete]
    states = Counter(np.bitwise_count(observed_states(cells)).tolist())
    marks = {"missing": (cells == 0) & ~gaps, "gaps": gaps, "unscored": cells == 0}
    marks["ambiguous"] = np.bitwise_count(cells) > 1
    return {
        "taxa": matrix.n_taxa,
        "characters": matrix.n_characters,
        "informative": int(informative.sum()),
        "ordered": (np.flatnonzero(matrix.ordered) + 1).tolist(),
        "step_matrices": {c + 1: each.costs for c, each in sorted(matrix.step_matrices.items())},
        "gaps_as_state": matrix.gaps_as_state,
        "excluded": (np.flatnonzero(matrix.excluded) + 1).tolist(),
        "weights": matrix.weights.tolist(),
        **{name: int(marked.sum()) / max(cells.size, 1) for name, marked in marks.items()},
        "states": dict(sorted(states.items())),
        "unsupported": {c + 1: kind for c, kind in sorted(matrix.unsupported.items())},
        "deleted": matrix.deleted,
        "taxon_names": matrix.taxa,
        "completeness": dict(zip(matrix.taxa, _completeness(matrix).tolist(), strict=True)),
        "character_names": {c + 1: label for c, label in sorted(matrix.labels.items())},
        "notes": matrix.notes,
    }


def _grouped(values: dict[int, Any]) -> str:
    """Characters, counted from 0, listed under each of their values."""
    groups: dict[Any, list[int]] = {}
    for character, value in values.items():
        groups.setdefault(value, []).append(character)
    return "; ".join(f"{value}: {as_ranges(found)}" for value, found in groups.items())


def add_arguments(parser: ArgumentParser) -> None:
    add_matrix(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(arguments: Namespace) -> None:
    matrix = written_matrix(arguments)
    facts = _facts(matrix)
    if arguments.json:
        print(json.dumps(facts))
        return
    weights = {c: f"weight {w:g}" for c, w in enumerate(matrix.weights.tolist()) if w != 1}
    lines = {
        "Taxa": f"{matrix.n_taxa} ({listing(matrix.taxa, 3)})",
        "Characters": f"{matrix.n_characters} ({facts['informative']} informative, "
        f"{len(matrix.labels)} named)",
        "States": ", ".join(f"{count} with {k}" for k, count in facts["states"].items()),
        "Cells": f"{facts['missing']:.1%} missing, {facts['gaps']:.1%} gaps, "
        f"{facts['ambiguous']:.1%} with several states",
        "Ordered": as_ranges(np.flatnonzero(matrix.ordered)) or "none",
        "Excluded": as_ranges(np.flatnonzero(matrix.excluded)) or "none",
        "Weights": _grouped(weights) or "all 1",
        "Deleted taxa": ", ".join(matrix.deleted) or "none",
    }
    if matrix.step_matrices:
        lines["Step matrix"] = as_ranges(matrix.step_matrices)
    if matrix.unsupported:
        lines["Must exclude"] = _grouped(dict(matrix.unsupported))
    for heading, text in [*lines.items(), *(("Note", note) for note in matrix.notes)]:
        print(f"{heading + ':':14}{text}")
    print(*_taxon_lines(matrix), sep="\n")

"""Joining the matrices of one file side by side."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.matrix import MAX_STATES, Matrix, check_size
from cladebench.core.names import find_taxa, listing, positions_among


class Part(NamedTuple):
    """A block of characters, with its matrix unless it holds another type of data."""

    title: str
    width: int
    datatype: str
    matrix: Matrix | None = None


def spans_of(parts: Sequence[Part]) -> list[range]:
    """The columns that each part takes."""
    ends = accumulate((part.width for part in parts), initial=0)
    return [range(start, stop) for start, stop in pairwise(ends)]


def join(parts: Sequence[Part]) -> Matrix:
    """The parts side by side. A taxon that a part lacks is unscored there."""
    matrices = [part.matrix for part in parts if part.matrix is not None]
    if not matrices:
        kinds = listing(sorted({part.datatype for part in parts}))
        raise InputError(f"the file has only {kinds} data, and no discrete (standard) characters")
    if len(parts) == 1:
        return matrices[0]
    taxa: list[str] = []
    for matrix in matrices:
        places = positions_among(matrix.taxa, taxa)
        taxa += [name for name, place in zip(matrix.taxa, places, strict=True) if place is None]
    spans = spans_of(parts)
    check_size(len(taxa), spans[-1].stop)
    cells = np.zeros((len(taxa), spans[-1].stop), np.uint32)
    gaps, beside_gaps = np.zeros(cells.shape, bool), np.zeros_like(cells)
    labels: dict[int, str] = {}
    states: dict[int, Mapping[int, str]] = {}
    unsupported: dict[int, str] = {}
    described = []
    for part, span in zip(parts, spans, strict=True):
        described.append(f"{span.start + 1}-{span.stop} ({part.title or part.datatype})")
        if part.matrix is None:
            unsupported |= dict.fromkeys(span, part.datatype)
            continue
        where = find_taxa(part.matrix.taxa, taxa), slice(span.start, span.stop)
        cells[where], gaps[where] = part.matrix.cells, part.matrix.gaps
        beside_gaps[where] = part.matrix.beside_gaps
        labels |= {span[c]: label for c, label in part.matrix.labels.items()}
        states |= {span[c]: names for c, names in part.matrix.state_labels.items()}
        unsupported |= {span[c]: kind for c, kind in part.matrix.unsupported.items()}
    notes = [note for matrix in matrices for note in matrix.notes]
    notes.append(f"the file's matrices are joined, as characters {listing(described, 20)}")
    return Matrix.from_cells(
        taxa,
        cells,
        gaps=gaps,
        beside_gaps=beside_gaps,
        symbols=max((matrix.symbols for matrix in matrices), key=len)[:MAX_STATES],
        labels=labels,
        state_labels=states,
        unsupported=unsupported,
        notes=tuple(notes),
    )

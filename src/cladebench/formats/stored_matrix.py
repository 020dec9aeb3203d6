"""A `Matrix` as one file, without loss, for passing between a study's stages."""

import hashlib
import io
import json
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
from pydantic import TypeAdapter

from cladebench.core.matrix import Matrix
from cladebench.formats.results import FORMAT_VERSION


@cache
def _adapters() -> dict[str, TypeAdapter[Any]]:
    """For each field of a matrix that is not an array, what turns it into JSON and back."""
    kinds = get_type_hints(Matrix)
    return {name: TypeAdapter(kind) for name, kind in kinds.items() if kind is not np.ndarray}


def matrix_bytes(matrix: Matrix) -> bytes:
    """Every field of a matrix, as an NPZ file."""
    arrays = {field.name: getattr(matrix, field.name) for field in fields(matrix)}
    for name, adapter in _adapters().items():
        arrays[name] = np.frombuffer(adapter.dump_json(arrays[name]), np.uint8)
    stored = io.BytesIO()
    np.savez_compressed(stored, allow_pickle=False, format_version=FORMAT_VERSION, **arrays)
    return stored.getvalue()


def load_matrix(path: Path) -> Matrix:
    """The reverse of `matrix_bytes`."""
    with np.load(path) as stored:
        values = {name: stored[name] for name in stored if name != "format_version"}
    for name in values.keys() & _adapters().keys():
        values[name] = _adapters()[name].validate_json(values[name].tobytes())
    return Matrix.from_cells(**values)  # which fills any field that is newer than the file


def matrix_digest(matrix: Matrix, gaps_count: bool = False) -> str:
    """A hash of all that an engine sees of a matrix. The names of characters are not part of it.

    Stored analyses are known by it, so it must stay the same from release to release.
    `gaps_count`: the engine does not take gaps as missing, and so tells {0 -} from ?.
    """
    digest = hashlib.sha256(json.dumps(matrix.taxa).encode())
    digest.update(matrix.cells.astype("<u4").tobytes())
    digest.update(matrix.weights.astype("<f8").tobytes())
    for marks in (matrix.gaps, matrix.ordered, matrix.excluded):
        digest.update(marks.astype(bool).tobytes())
    if used := [(c, matrix.step_matrices[c].costs) for c in matrix.stepped]:
        digest.update(json.dumps(used).encode())
    if gaps_count:
        digest.update(matrix.beside_gaps.astype("<u4").tobytes())
    return digest.hexdigest()

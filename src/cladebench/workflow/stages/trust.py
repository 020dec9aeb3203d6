"""Labelling a lone matrix's clades with how often such clades were true."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from cladebench.compare.scores import Scores
from cladebench.core.files import write_files
from cladebench.core.support import NO_SUPPORT
from cladebench.core.tree import side_without
from cladebench.formats.results import read_versioned_json
from cladebench.formats.tables import taxon_list
from cladebench.tables.table import Row, Table
from cladebench.tables.trust import ADEQUACY, CURVES, GENERATORS, POWER, TRUST
from cladebench.trust.adequacy import UNLIKE
from cladebench.trust.calibration import Calibration, Trust
from cladebench.workflow.requests import TrustRequest
from cladebench.workflow.stages.loading import GENERATOR, POWER_ROWS, LoneMatrix, StoredFiles
from cladebench.workflow.stages.score import scores_file


def _imposed(lone: LoneMatrix, request: TrustRequest, method: str) -> set[int]:
    """The groups of a method's tree that constraints put there. The simulations cannot test them.

    A method that combines others has only what they all have.
    """
    splits = set(lone.plain[method].consensus.splits)
    for part in lone.plain[method].facts.settings.get("of", [method]):
        required = [c for c in lone.question.constraints(request.constraints[part]) if c.required]
        splits = {split for split in splits if any(c.shown_by(split) for c in required)}
    return splits


def _clade_rows(
    lone: LoneMatrix,
    method: str,
    curves: Mapping[str, Calibration],
    adequacy: Sequence[float],
    imposed: set[int],
) -> Iterator[Row]:
    consensus, support = lone.plain[method].reported, next(iter(curves.values())).support
    measured = support != NO_SUPPORT
    values = consensus.supports[support.source] if measured else np.zeros(len(consensus.splits))
    columns = Trust.of(values, list(curves.values()), adequacy)._asdict()
    columns |= {f"generator.{name}": curve.chance(values) for name, curve in curves.items()}
    taxa, numbers = consensus.taxa, lone.nodes.numbers
    for index, split in sorted(enumerate(consensus.splits), key=lambda each: numbers[each[1]]):
        listed = taxon_list(side_without(split, len(taxa), lone.question.outgroup), taxa)
        row: Row = {"method": method, "split": listed, "node": numbers[split]}
        if measured:
            row |= {"support": support.name, "value": values[index]}
        if split not in imposed:
            row |= {name: round(float(column[index]), 1) for name, column in columns.items()}
        yield row


def calibrate_clades(
    request: TrustRequest,
    out: Path,
    *,
    matrices: Path,
    analyses: Sequence[Path],
    generators: Sequence[Path],
    scores: Sequence[Path],
    power: Sequence[Path],
) -> None:
    """Write a matrix's tables on trust."""
    lone, stored = LoneMatrix(request, matrices, analyses), StoredFiles(scores)
    rows: dict[Table, list[Row]] = {TRUST: [], CURVES: [], GENERATORS: [], ADEQUACY: []}
    for name, folder in zip(request.simulations, generators, strict=True):
        fit = read_versioned_json(folder / GENERATOR)
        row = {column.name: fit["settings"].get(column.name) for column in GENERATORS.columns}
        rows[GENERATORS] += [
            row | {"generator": name, "p": fit["p"], "resembles": fit["p"] > UNLIKE}
        ]
        rows[ADEQUACY] += ({"generator": name} | row for row in fit["adequacy"])
    adequacy = [row["p"] for row in rows[GENERATORS]]
    for method, support in request.supports.items():
        curves = {}
        for name, dataset in request.simulations.items():
            splits = Scores.load(stored[scores_file(dataset, method)]).splits[support.name]
            curves[name] = curve = Calibration.of(support, splits)
            row = {"method": method, "generator": name, **curve._asdict(), "support": support.name}
            rows[CURVES].append(row | {"clades": len(splits.true), "true": splits.true.sum()})
        rows[TRUST] += _clade_rows(lone, method, curves, adequacy, _imposed(lone, request, method))
    if power:
        rows[POWER] = [
            row for each in power for row in read_versioned_json(each / POWER_ROWS)["rows"]
        ]
    write_files(out / lone.tables, {table.file: table.text(each) for table, each in rows.items()})

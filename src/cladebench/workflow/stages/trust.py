"""Labelling a lone matrix's clades with how often such clades were true."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from cladebench.core.constraints import Constraint
from cladebench.core.files import write_files
from cladebench.core.slugs import slug
from cladebench.core.support import NO_SUPPORT
from cladebench.core.tree import Tree, side_without
from cladebench.formats.results import read_analysis, read_versioned_json
from cladebench.formats.tables import taxon_list
from cladebench.formats.trees import read_tree
from cladebench.tables.table import Row, Table
from cladebench.tables.trust import ADEQUACY, GENERATORS, POWER, TRUST
from cladebench.trust.adequacy import UNLIKE, agreement
from cladebench.trust.calibration import Calibration, Trees, Trust, is_imposed
from cladebench.workflow.requests import TrustRequest
from cladebench.workflow.stages.loading import GENERATOR, POWER_ROWS, TRUE_TREE, LoneMatrix


def _simulations(
    request: TrustRequest, folders: Iterator[Path], taxa: Sequence[str]
) -> Iterator[tuple[Trees, Tree]]:
    """Those of the next generator."""
    for replicates in request.batches:
        matrices, *analyses = islice(folders, 1 + len(request.supports))
        for name in map(slug, replicates):
            trees = (read_analysis(each / name, with_trees=False).consensus for each in analyses)
            true = read_tree(matrices / name / TRUE_TREE).with_taxa(taxa)
            yield dict(zip(request.supports, trees, strict=True)), true


def _real_trees(lone: LoneMatrix) -> Trees:
    return {method: analysis.consensus for method, analysis in lone.plain.items()}


def _clade_rows(
    lone: LoneMatrix,
    calibrations: Mapping[str, Calibration],
    p: Sequence[float],
    constraints: Sequence[Constraint],
) -> Iterator[Row]:
    trees, taxa, numbers = _real_trees(lone), lone.nodes.taxa, lone.nodes.numbers
    for method, support in next(iter(calibrations.values())).supports.items():
        splits = sorted(lone.plain[method].reported.splits, key=numbers.__getitem__)
        columns = {f"generator.{name}": c.chance(trees, splits) for name, c in calibrations.items()}
        columns |= Trust.of(list(columns.values()), p)._asdict()
        values = trees[method].values(support.source) if support != NO_SUPPORT else {}
        for index, split in enumerate(splits):
            listed = taxon_list(side_without(split, len(taxa), lone.question.outgroup), taxa)
            row: Row = {"method": method, "split": listed, "node": numbers[split]}
            if values:
                row |= {"support": support.name, "value": values[split]}
            if not is_imposed(split, constraints):
                row |= {name: round(float(column[index]), 1) for name, column in columns.items()}
            yield row


def calibrate_clades(
    request: TrustRequest,
    out: Path,
    *,
    matrices: Path,
    analyses: Sequence[Path],
    generators: Sequence[Path],
    simulations: Sequence[Path],
    power: Sequence[Path],
) -> None:
    """Write a matrix's tables on trust.

    `simulations` has, for each generator and each batch, its matrices and each method's analyses.
    """
    lone, folders, calibrations = LoneMatrix(request, matrices, analyses), iter(simulations), {}
    constraints = [each for own in request.constraints for each in lone.question.constraints(own)]
    rows: dict[Table, list[Row]] = {GENERATORS: [], ADEQUACY: []}
    for name, folder in zip(request.generators, generators, strict=True):
        fit = read_versioned_json(folder / GENERATOR)
        simulated = list(_simulations(request, folders, lone.nodes.taxa))
        calibrations[name] = Calibration.of(request.supports, simulated, constraints)
        shared = [agreement(trees) for trees, _ in simulated]
        row = {column.name: fit["settings"].get(column.name) for column in GENERATORS.columns}
        row |= {"generator": name, "p": fit["p"], "resembles": fit["p"] > UNLIKE}
        row |= {"agreement_min": min(shared), "agreement_max": max(shared)}
        rows[GENERATORS].append(row | {"real_agreement": agreement(_real_trees(lone))})
        rows[ADEQUACY] += ({"generator": name} | row for row in fit["adequacy"])
    p = [row["p"] for row in rows[GENERATORS]]
    rows[TRUST] = list(_clade_rows(lone, calibrations, p, constraints))
    if power:
        rows[POWER] = [
            row for each in power for row in read_versioned_json(each / POWER_ROWS)["rows"]
        ]
    write_files(out / lone.tables, {table.file: table.text(each) for table, each in rows.items()})

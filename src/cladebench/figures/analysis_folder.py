"""The folder of `search` or `sample`: an analysis's files, its wildcards and its drawn tree."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cladebench.compare.nodes import Nodes
from cladebench.compare.pruning import FEWEST_TAXA
from cladebench.compare.wildcards import Wildcards, find_wildcards
from cladebench.core.analysis import Analysis
from cladebench.core.errors import InputError, concerning
from cladebench.core.files import Files
from cladebench.core.names import listing
from cladebench.core.tree import members, taxon_set
from cladebench.core.words import joined
from cladebench.diagnosis.apomorphies import apomorphy_rows, evidence_of
from cladebench.engines.infer import file_patterns, full_files
from cladebench.engines.protocol import Engine, Task
from cladebench.figures.settings import DrawSettings
from cladebench.formats.tables import taxa_named, taxon_list, tsv, tsv_rows
from cladebench.formats.tree_writers import consensus_nexus
from cladebench.models.criterion import PLAIN
from cladebench.tables.diagnoses import APOMORPHIES
lazy from cladebench.figures.drawing import picture, stray_note
lazy from cladebench.figures.tree_sources import from_analysis

_PICTURE, _WILDCARDS, _REDUCED, _NODES = "tree.pdf", "wildcards.tsv", "reduced.nex", "nodes.tsv"


class TaxonChoices(NamedTuple):
    """The user's outgroup, which may be empty, and the set of taxa to prune."""

    outgroup: list[int]
    prune: int

    @classmethod
    def named(
        cls, taxa: Sequence[str], outgroup: Sequence[str], prune: Sequence[str]
    ) -> TaxonChoices:
        """Find and check them, which is best done before a long analysis."""
        with concerning("outgroup"):
            outside = taxa_named(outgroup, taxa)
            if len(outside) == len(taxa):
                raise InputError("it cannot have all the taxa")
        with concerning("prune"):
            pruned = taxa_named(prune, taxa)
            if both := [taxa[taxon] for taxon in pruned if taxon in outside]:
                raise InputError(f"the outgroup cannot be pruned: {listing(both)}")
            if pruned and len(taxa) - len(pruned) < FEWEST_TAXA:
                raise InputError(f"at least {FEWEST_TAXA} taxa must be left")
        return cls(outside, taxon_set(pruned))


def folder_patterns(engine: Engine) -> tuple[str, ...]:
    """The names of all the files that the folder may get."""
    return (*file_patterns(engine), _PICTURE, _WILDCARDS, _REDUCED, _NODES, APOMORPHIES.file)


def _wildcards(engine: Engine, task: Task, analysis: Analysis, choices: TaxonChoices) -> Wildcards:
    if analysis.trees is None or not engine.tests_hypotheses or task.matrix.n_taxa <= FEWEST_TAXA:
        return Wildcards([], analysis.reported)
    found = find_wildcards(
        task.matrix,
        analysis,
        engine.criterion,
        task.constraints,
        prune=choices.prune,
        keep=taxon_set(choices.outgroup),
        threads=task.threads,
    )
    return found.with_supports(engine, task, analysis)


def _diagnoses(engine: Engine, task: Task, analysis: Analysis, outgroup: Sequence[int]) -> Files:
    """The numbered nodes, and their apomorphies."""
    method = engine.settings.type
    nodes, evidence = (
        Nodes({method: analysis.reported}, outgroup),
        evidence_of(engine, analysis, PLAIN),
    )
    taxa = [taxon_list(nodes.clades[split], nodes.taxa) for split in nodes.numbers]
    rows = (
        apomorphy_rows(task.matrix, evidence, nodes.rooted[method], nodes.numbers)
        if evidence
        else ()
    )
    return {
        _NODES: tsv({"node": nodes.numbers.values(), "taxa": taxa}),
        APOMORPHIES.file: APOMORPHIES.text([{"method": method} | row for row in rows]),
    }


def folder_files(
    engine: Engine, task: Task, analysis: Analysis, choices: TaxonChoices, drawn: bool = True
) -> tuple[Files, list[str]]:
    """The folder's files, and any notes on the wildcards and the root."""
    taxa, outgroup = task.matrix.taxa, choices.outgroup or [0]
    names = [taxa[taxon] for taxon in outgroup]
    facts = analysis.facts.model_copy(update={"outgroup": names[0], "whole_outgroup": names})
    analysis = engine.checked(task, replace(analysis, facts=facts))
    found = _wildcards(engine, task, analysis, choices)
    pruned = [taxa[taxon] for side in found.pruned for taxon in members(side)]
    before, after = len(analysis.reported.splits), len(found.consensus.splits)
    counts = {"groups_before": before, "groups_after": after}
    counts |= {"converged": False} if facts.unconverged else {}
    left, remark = found.consensus.taxa, "NOT CONVERGED" if facts.unconverged else ""
    root = left.index(names[0]) if names[0] in left else 0
    files = full_files(engine, task, analysis, outgroup[0])
    files |= _diagnoses(engine, task, analysis, outgroup)
    files[_WILDCARDS] = tsv_rows([{"taxon": name} | counts for name in pruned], ["taxon", *counts])
    files[_REDUCED] = consensus_nexus(found.consensus, root, remark)
    gain = f"without {joined(pruned)}, the groups go from {before} to {after} ({_REDUCED})"
    notes = [gain] if pruned else []
    if drawn:  # Matplotlib is slow to import, so only now
        tree = from_analysis(analysis, DrawSettings())
        files[_PICTURE] = picture(tree, ".pdf", DrawSettings(numbers=True))
        notes += stray_note(tree.rooted)
    return files, notes

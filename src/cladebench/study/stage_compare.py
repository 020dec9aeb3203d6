"""The stage that compares the methods on a matrix that has no true tree."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from cladebench.compare.conflicts import Conflict, conflicts
from cladebench.compare.rogues import reduced_consensus
from cladebench.core.analysis import Analysis
from cladebench.core.consensus import POSTERIOR, Consensus
from cladebench.core.constraints import Constraint
from cladebench.core.names import name_key
from cladebench.core.settings import ParsimonySettings
from cladebench.core.splits import meeting
from cladebench.core.tree import Tree, evenly_spaced, members, side_without, taxon_set
from cladebench.engines.parsimony.engine import binary_optima, dispensable
from cladebench.formats.folders import write_files
from cladebench.formats.matrices import read_matrix
from cladebench.formats.results import Files, consensus_values, read_analysis, versioned_json
from cladebench.formats.tables import taxon_list, tsv_rows
from cladebench.formats.tree_writers import consensus_nexus
from cladebench.study.jobs import PlanJob
from cladebench.study.outputs import analysis_facts
from cladebench.study.plan import slug
from cladebench.study.questions import Question
from cladebench.study.running import working_on

Row = dict[str, Any]
_SAMPLES_FOR_ROGUES = 2000


def open_question(job: PlanJob) -> Question:
    dataset, replicate = job.plan.subjects[job.subject]
    matrix = read_matrix(job.plan.places(dataset)[replicate] / "matrix.nex")
    return Question(dataset.settings, matrix)


def _reduced(
    question: Question, analysis: Analysis, settings: Any
) -> tuple[list[tuple[int, int]], Consensus]:
    """The taxa to remove, with their gains, and the consensus of the rest."""
    matrix, forest = question.matrix, analysis.trees
    assert forest is not None
    strict = isinstance(settings, ParsimonySettings)
    if strict:
        problem = matrix, settings.concavity, question.constraints(settings)
        trees = binary_optima(*problem, forest)
    else:
        trees = forest.take(evenly_spaced(len(forest), _SAMPLES_FOR_ROGUES))
    removed, remaining, splits = reduced_consensus(map(Tree.splits, trees), matrix.n_taxa, strict)
    if not removed:
        return [], analysis.reported
    groups = [Constraint(split, remaining ^ split, required=False) for split in splits]
    supports = {}
    if strict:  # the trees in hand may not be all that there are
        new = [g for g in groups if not any(map(g.shown_by, analysis.consensus.splits))]
        lost = {g.inside for g in dispensable(*problem, forest[0], new, analysis.summary["seed"])}
        splits = [split for split in splits if split not in lost]
    else:
        supports[POSTERIOR] = np.array([100 * (~meeting(forest, [g])).mean() for g in groups])
    kept = members(remaining)
    renumbered = (taxon_set(new for new, old in enumerate(kept) if s >> old & 1) for s in splits)
    consensus = Consensus(tuple(matrix.taxa[old] for old in kept), tuple(renumbered), supports)
    if len(consensus.splits) <= len(analysis.reported.splits):
        return [], analysis.reported
    return removed, consensus


def _paste_block(conflict: Conflict | None, question: Question) -> str:
    """Settings that turn a conflict into two hypotheses, indented to go under a dataset."""
    if conflict is None:
        return "# No two methods have conflicting groups.\n"
    taxa, a, b = question.matrix.taxa, conflict.first, conflict.second
    taken = set(map(name_key, taxa))
    sets = {
        "in-both": a.clade & b.clade,
        "in-first": a.clade & ~b.clade,
        "in-second": b.clade & ~a.clade,
    }
    sets = {name + "-group" * (name in taken): side for name, side in sets.items()}
    both, first, second = sets
    moving = [name for name, side in sets.items() if side == conflict.moving]
    block = {
        "groups": {name: [taxa[t] for t in members(side)] for name, side in sets.items()},
        "focal": moving or [taxa[t] for t in members(conflict.moving)],
        "hypotheses": {
            f"as in {a.method}": {"require": [[both, first]]},
            f"as in {b.method}": {"require": [[both, second]]},
        },
    }
    text = yaml.safe_dump(
        block, sort_keys=False, allow_unicode=True, default_flow_style=None, width=90
    )
    lines = ["# Paste this under the dataset, in line with its `matrices`.", *text.splitlines()]
    return "".join(f"    {line}\n" for line in lines)


def _group_rows(
    question: Question, shown: Mapping[str, Consensus], unconverged: set[str]
) -> list[Row]:
    n, taxa = question.matrix.n_taxa, question.matrix.taxa
    rows: dict[int, Row] = {}
    for split in sorted({s for each in shown.values() for s in each.splits}):
        having = [method for method, each in shown.items() if split in each.splits]
        clade = side_without(split, n, question.outgroup)
        rows[split] = {"group": taxon_list(clade, taxa), "taxa": clade.bit_count()}
        rows[split] |= {"shared": len(having) == len(shown), "methods": ", ".join(having)}
        rows[split] |= {"negative_gc": "", "unconverged": ", ".join(sorted(unconverged))}
    for method, each in shown.items():
        for support in each.supports:
            for split, value in each.values(support).items():
                rows[split][f"{method} {support}"] = value
                marked = rows[split]["negative_gc"].split(", ")
                if support.endswith("-gc") and value < 0 and method not in marked:
                    rows[split]["negative_gc"] = ", ".join(filter(None, [*marked, method]))
    return sorted(rows.values(), key=lambda row: (not row["shared"], -row["taxa"]))


def run(job: PlanJob, folder: Path, threads: int) -> None:
    plan, study = job.plan, job.plan.study
    dataset, replicate = plan.subjects[job.subject]
    question = open_question(job)
    taxa, n = question.matrix.taxa, question.matrix.n_taxa
    trees: Files = {}
    shown, clades, facts, rogues, drawings = {}, {}, [], [], {}
    for method, settings in study.methods.items():
        with working_on(f"dataset {dataset.name}, matrix {replicate}, method {method}"):
            analysis = read_analysis(plan.places(dataset, method)[replicate])
            facts.append({"method": method} | analysis_facts(analysis))
            shown[method] = consensus = analysis.reported
            main = next(iter(study.supports(method)))
            values = consensus.values(main) if main not in ("none", "bremer") else {}
            clades[method] = {
                side_without(s, n, question.outgroup): values.get(s, 100) for s in consensus.splits
            }
            forms = {"": consensus}
            if main.endswith("-gc"):
                forms[".collapsed"] = consensus.collapse(main, study.thresholds.collapse_gc)
            if settings.type in ("parsimony", "bayes"):
                removed, forms[".reduced"] = _reduced(question, analysis, settings)
                sizes: Row = {
                    "groups_before": len(consensus.splits),
                    "groups_after": len(forms[".reduced"].splits),
                }
                sizes["converged"] = facts[-1]["converged"]
                rogues += [
                    {"method": method, "taxa": taxon_list(side, taxa)} | sizes
                    for side, _ in removed
                ]
            remark = "NOT CONVERGED" if facts[-1]["converged"] is False else ""
            for form, each in forms.items():
                outgroup = (
                    each.taxa.index(taxa[question.outgroup])
                    if taxa[question.outgroup] in each.taxa
                    else 0
                )
                trees[f"{slug(method)}{form}.nex"] = consensus_nexus(each, outgroup, remark)
            drawings[method] = {form: consensus_values(each) for form, each in forms.items()}
    unconverged = {row["method"] for row in facts if row["converged"] is False}
    found = conflicts({m: c for m, c in clades.items() if study.methods[m].type != "consensus"}, n)
    rows = [
        {"strength": each.strength, "moving": taxon_list(each.moving, taxa)}
        | {
            f"{name}_{side}": value
            for side, claim in (("a", each.first), ("b", each.second))
            for name, value in (
                ("method", claim.method),
                ("support", claim.support),
                ("group", taxon_list(claim.clade, taxa)),
            )
        }
        | {"unconverged": ", ".join(sorted(unconverged & {each.first.method, each.second.method}))}
        for each in found
    ]
    tables: Files = {
        "analyses.tsv": tsv_rows(facts),
        "groups.tsv": tsv_rows(
            _group_rows(question, shown, unconverged), ["group", "taxa", "shared"]
        ),
        "conflicts.tsv": tsv_rows(rows, ["strength", "moving"]),
        "rogues.tsv": tsv_rows(rogues, ["method", "taxa"]),
        "hypotheses.yaml": _paste_block(found[0] if found else None, question),
    }
    trees["drawings.json"] = versioned_json(
        {"outgroup": taxa[question.outgroup], "methods": drawings}, None
    )
    write_files(folder / "tables" / job.subject, tables)
    write_files(folder / "trees" / job.subject, trees)

"""Where methods agree and disagree on a matrix that has no true tree, as rows and as settings."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import yaml

from cladebench.compare.conflicts import Conflict, conflicts
from cladebench.compare.nodes import Nodes
from cladebench.core.consensus import Consensus
from cladebench.core.names import name_key
from cladebench.core.support import Scale, Support
from cladebench.core.tree import members, side_without
from cladebench.formats.tables import taxon_list
from cladebench.tables.table import Row


class Opinion(NamedTuple):
    """A method's consensus as it is reported, and its main support."""

    consensus: Consensus
    support: Support
    unconverged: bool = False


def _group_row(split: int, opinions: Mapping[str, Opinion], nodes: Nodes) -> Row:
    having = {
        name: each.consensus for name, each in opinions.items() if split in each.consensus.splits
    }
    clade = nodes.clades[split]
    row: Row = {
        "group": taxon_list(clade, nodes.taxa),
        "node": nodes.numbers[split],
        "label": nodes.label(clade),
        "taxa": clade.bit_count(),
        "shared": len(having) == len(opinions),
        "methods": ", ".join(having),
        "unconverged": ", ".join(sorted(name for name in opinions if opinions[name].unconverged)),
    }
    negative = {}
    for method, consensus in having.items():
        index = consensus.splits.index(split)
        for name, values in consensus.supports.items():
            row[f"{method} {name}"] = values[index]
            if Support.named(name).scale == Scale.GC and values[index] < 0:
                negative[method] = True
    if bounded := [method for method, each in having.items() if split in each.upper_bounds]:
        row["bremer_upper_bound"] = ", ".join(bounded)
    return row | {"negative_gc": ", ".join(negative)}


def group_rows(opinions: Mapping[str, Opinion], nodes: Nodes) -> list[Row]:
    """Every group of every method: first those that all share, and larger ones before smaller."""
    splits = sorted({split for each in opinions.values() for split in each.consensus.splits})
    rows = [_group_row(split, opinions, nodes) for split in splits]
    return sorted(rows, key=lambda row: (not row["shared"], -row["taxa"]))


def reduced_group_rows(method: str, reduced: Consensus, nodes: Nodes) -> Iterator[Row]:
    """The groups of a consensus without its wildcards, which `nodes` has included."""
    for split, clade in nodes.clades_on(reduced).items():
        row: Row = {"method": method, "node": nodes.number(clade), "label": nodes.label(clade)}
        row |= {"group": taxon_list(clade, nodes.taxa)}
        row |= {name: reduced.values(name)[split] for name in reduced.supports}
        yield row | ({"bremer_upper_bound": True} if split in reduced.upper_bounds else {})


def find_conflicts(opinions: Mapping[str, Opinion], outgroup: int) -> list[Conflict]:
    """The conflicts between the methods' groups, strongest first."""
    clades, n = {}, 0
    for method, (consensus, support, _) in opinions.items():
        n = len(consensus.taxa)
        values = consensus.values(support.source) if support.source in consensus.supports else {}
        clades[method] = {side_without(s, n, outgroup): values.get(s) for s in consensus.splits}
    return conflicts(clades, n)


def conflict_rows(
    found: Sequence[Conflict], opinions: Mapping[str, Opinion], nodes: Nodes
) -> Iterator[Row]:
    for conflict in found:
        claims = {"a": conflict.first, "b": conflict.second}
        taxa = opinions[conflict.first.method].consensus.taxa
        failed = [each.method for each in claims.values() if opinions[each.method].unconverged]
        row: Row = {"strength": conflict.strength, "moving": taxon_list(conflict.moving, taxa)}
        for side, claim in claims.items():
            row[f"method_{side}"] = claim.method
            row[f"support_{side}"] = claim.support
            row[f"group_{side}"] = taxon_list(claim.clade, taxa)
            row[f"node_{side}"] = nodes.numbers[nodes.split(claim.clade)]
            row[f"measure_{side}"] = opinions[claim.method].support.name
        yield row | {"unconverged": ", ".join(sorted(failed))}


def as_hypotheses(conflict: Conflict | None, taxa: Sequence[str], has: Collection[str] = ()) -> str:
    """Settings that turn a conflict into two hypotheses, indented to go under a dataset.

    has: whichever of `groups` and `focal` the dataset sets already, and so must not be given again.
    """
    if conflict is None:
        return "# No two methods have conflicting groups.\n"
    a, b = conflict.first, conflict.second
    taken = set(map(name_key, taxa))
    parts = {
        "in-both": a.clade & b.clade,
        "in-first": a.clade & ~b.clade,
        "in-second": b.clade & ~a.clade,
    }
    groups = {f"{name}-group" if name in taken else name: side for name, side in parts.items()}
    both, first, second = groups
    listed = {name: [taxa[t] for t in members(side)] for name, side in groups.items()}
    names = listed if "groups" in has else {name: [name] for name in groups}
    moving = [names[name] for name, side in groups.items() if side == conflict.moving]
    block = {
        "groups": listed,
        "focal": list(moving[0]) if moving else [taxa[t] for t in members(conflict.moving)],
        "hypotheses": {
            f"as in {a.method}": {"require": [names[both] + names[first]]},
            f"as in {b.method}": {"require": [names[both] + names[second]]},
        },
    }
    block = {key: value for key, value in block.items() if key not in has}
    text = yaml.safe_dump(
        block, sort_keys=False, allow_unicode=True, default_flow_style=None, width=90
    )
    lines = ["# Paste this under the dataset, in line with its `matrices`.", *text.splitlines()]
    return "".join(f"    {line}\n" for line in lines)

"""Topological constraints: hard, partial (with floating taxa) and negative."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.names import find_taxa, listing, name_key, suggestion
from cladebench.core.settings import ConstraintSettings
from cladebench.core.tree import Tree, members, taxon_set

_ATTEMPTS = 300


@dataclass(frozen=True)
class Constraint:
    """An edge that must (or must not) part the taxa `inside` from those `outside`.

    Taxa in neither set float. Constraints act on the unrooted tree.
    """

    inside: int
    outside: int
    required: bool = True
    name: str = "a constraint"

    def sides(self, n_taxa: int) -> np.ndarray:
        """uint8 (taxa): 1 inside, 2 outside, 3 floating."""
        sides = np.full(n_taxa, 3, np.uint8)
        sides[members(self.inside)] = 1
        sides[members(self.outside)] = 2
        return sides

    def shown_by(self, side: int) -> bool:
        """Whether the edge with this side parts inside from outside."""
        return side & (self.inside | self.outside) in (self.inside, self.outside)

    def allows(self, tree: Tree) -> bool:
        return any(map(self.shown_by, tree.clades())) == self.required


def named_taxa(names: Sequence[str], taxa: Sequence[str], groups: Mapping[str, int]) -> int:
    """The set that a list of taxa and groups stands for."""
    known = set(map(name_key, taxa))
    found = 0
    for name in names:
        if name not in groups and name_key(name) not in known:
            hint = suggestion(name, [*taxa, *groups])
            raise InputError(f"there is no taxon{' or group' if groups else ''} {name!r}{hint}")
        found |= groups.get(name, 0)
    return found | taxon_set(find_taxa((name for name in names if name not in groups), taxa))


def build_constraints(
    settings: ConstraintSettings, taxa: Sequence[str], groups: Mapping[str, int] | None = None
) -> tuple[Constraint, ...]:
    """Turn names into constraints, and refuse any that no tree could meet."""
    floating = named_taxa(settings.floating, taxa, groups or {})
    if floating and not (settings.require or settings.forbid):
        raise InputError("floating taxa need a clade to require or forbid")
    everyone = (1 << len(taxa)) - 1
    built = []
    for required, clades in ((True, settings.require), (False, settings.forbid)):
        for clade in clades:
            inside = named_taxa(clade, taxa, groups or {})
            outside = everyone & ~inside & ~floating
            name = f"{'require' if required else 'forbid'} [{listing(clade)}]"
            if min(inside.bit_count(), outside.bit_count()) < 2:
                raise InputError(f"{name} needs at least two taxa inside it and two outside")
            built.append(Constraint(inside, outside, required, name))
    check_possible(built, taxa)
    return tuple(built)


def _contradict(a: Constraint, b: Constraint) -> bool:
    if a.required and b.required:
        return all(x & y for x in (a.inside, a.outside) for y in (b.inside, b.outside))
    if a.required == b.required:
        return False
    wanted, banned = (a, b) if a.required else (b, a)
    return any(
        not banned.inside & ~one and not banned.outside & ~other
        for one, other in ((wanted.inside, wanted.outside), (wanted.outside, wanted.inside))
    )


def check_possible(constraints: Sequence[Constraint], taxa: Sequence[str]) -> None:
    """Refuse constraints that contradict each other, naming the pair when a pair does."""
    for a, b in combinations(constraints, 2):
        if _contradict(a, b):
            raise InputError(f"these constraints contradict each other: {a.name} and {b.name}")
    if constraints:
        random_tree(taxa, constraints, 0)


def _draw_clades(n: int, required: Sequence[Constraint], rng: random.Random) -> list[int] | None:
    """Split the taxa again and again, keeping together what must be (Aho et al. 1981)."""
    firm = [t for t in range(n) if all((c.inside | c.outside) >> t & 1 for c in required)]
    root = rng.choice(firm or range(n))
    rules = []
    for c in required:
        flip = c.inside >> root & 1 or (not c.outside >> root & 1 and rng.random() < 0.5)
        rules.append((c.outside, c.inside) if flip else (c.inside, c.outside))
    clades = [((1 << n) - 1) ^ (1 << root)]
    for clade in clades:
        if clade.bit_count() < 3:
            continue
        parts = [1 << taxon for taxon in members(clade)]
        for inside, outside in rules:
            if outside & clade and inside & clade:
                joined = sum(part for part in parts if part & inside)
                parts = [part for part in parts if not part & inside] + [joined]
        if len(parts) == 1:
            return None
        rng.shuffle(parts)
        first = sum(parts[: rng.randrange(1, len(parts))])
        clades += [first, clade ^ first]
    return clades


def random_tree(taxa: Sequence[str], constraints: Sequence[Constraint], seed: int) -> Tree:
    """A random binary tree that meets the constraints, to start from."""
    rng = random.Random(seed)
    required = [constraint for constraint in constraints if constraint.required]
    for _ in range(_ATTEMPTS):
        clades = _draw_clades(len(taxa), required, rng)
        if clades is not None:
            tree = Tree.from_splits(taxa, clades)
            if all(constraint.allows(tree) for constraint in constraints):
                return tree
    names = listing([constraint.name for constraint in constraints])
    raise InputError(f"found no tree that meets all of these constraints together: {names}")

"""Where consensus trees agree and disagree."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cladebench.core.tree import compatible


@dataclass(frozen=True)
class Claim:
    """A method's clade, its support there, and that as a percentile of the method's supports."""

    method: str
    clade: int
    support: float | None
    percentile: float


@dataclass(frozen=True)
class Conflict:
    """Two clades that cannot both be true, and the fewest taxa whose removal reconciles them."""

    first: Claim
    second: Claim
    moving: int

    @property
    def strength(self) -> float:
        """A conflict is as strong as its weaker side. Supports share no scale, but ranks do."""
        return min(self.first.percentile, self.second.percentile)


def _claims(method: str, clades: Mapping[int, float | None]) -> dict[int, Claim]:
    """Equal supports share their percentile, so without any, every clade has 50."""
    values = np.array([support or 0 for support in clades.values()])
    percentiles = [50 * float((values < own).mean() + (values <= own).mean()) for own in values]
    ranked = zip(clades.items(), percentiles, strict=True)
    return {clade: Claim(method, clade, support, rank) for (clade, support), rank in ranked}


def conflicts(clades: Mapping[str, Mapping[int, float | None]], n_taxa: int) -> list[Conflict]:
    """The strongest conflict for each set of moving taxa, strongest first.

    clades: by method, each clade's support. All clades must lack the same outgroup.
    """
    strongest: dict[int, Conflict] = {}
    everyone = (1 << n_taxa) - 1
    claims = [_claims(method, each) for method, each in clades.items()]
    for ours, theirs in combinations(claims, 2):
        for a in ours.keys() - theirs.keys():
            for b in (b for b in theirs if not compatible(a, b)):
                moving = min(a & b, a & ~b, b & ~a, everyone & ~(a | b), key=int.bit_count)
                found = Conflict(ours[a], theirs[b], moving)
                strongest[moving] = min(strongest.get(moving, found), found, key=_rank)
    return sorted(strongest.values(), key=_rank)


def _rank(conflict: Conflict) -> tuple[float, ...]:
    first, second = conflict.first, conflict.second
    together = first.percentile + second.percentile
    return -conflict.strength, -together, conflict.moving.bit_count(), first.clade, second.clade

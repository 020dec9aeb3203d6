"""Where consensus trees agree and disagree."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

from cladebench.core.tree import compatible


@dataclass(frozen=True)
class Claim:
    """A method's clade, and its support there."""

    method: str
    clade: int
    support: float


@dataclass(frozen=True)
class Conflict:
    """Two clades that cannot both be true, and the fewest taxa whose removal reconciles them."""

    first: Claim
    second: Claim
    moving: int

    @property
    def strength(self) -> float:
        """A conflict is as strong as its weaker side."""
        return min(self.first.support, self.second.support)


def conflicts(clades: Mapping[str, Mapping[int, float]], n_taxa: int) -> list[Conflict]:
    """The strongest conflict for each set of moving taxa, strongest first.

    clades: by method, each clade's support. All clades must lack the same outgroup.
    """
    strongest: dict[int, Conflict] = {}
    everyone = (1 << n_taxa) - 1
    for (one, ours), (other, theirs) in combinations(clades.items(), 2):
        for a in ours.keys() - theirs.keys():
            for b in (b for b in theirs if not compatible(a, b)):
                moving = min(a & b, a & ~b, b & ~a, everyone & ~(a | b), key=int.bit_count)
                found = Conflict(Claim(one, a, ours[a]), Claim(other, b, theirs[b]), moving)
                strongest[moving] = min(strongest.get(moving, found), found, key=_rank)
    return sorted(strongest.values(), key=_rank)


def _rank(conflict: Conflict) -> tuple[float, ...]:
    first, second = conflict.first, conflict.second
    together = first.support + second.support
    return -conflict.strength, -together, conflict.moving.bit_count(), first.clade, second.clade

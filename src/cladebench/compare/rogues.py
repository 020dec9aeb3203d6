"""Taxa whose removal resolves a consensus (after Aberer, Krompass & Stamatakis 2013)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cladebench.core.tree import members

_LEAST_GAIN = 2  # groups, net of those that go with the taxa
_LARGEST_CLADE = 3


class Reduced(NamedTuple):
    """The sets of taxa removed, each with the groups that it gained, and the splits that result.

    A split is the side, among the remaining taxa, that lacks the first of them.
    """

    removed: list[tuple[int, int]]
    remaining: int
    splits: list[int]


def _side(split: int, remaining: int) -> int:
    """A split of the remaining taxa, or 0 if it is trivial among them."""
    side = (~split if split & remaining & -remaining else split) & remaining
    return side if 1 < side.bit_count() < remaining.bit_count() - 1 else 0


def _restricted(seen: dict[int, int], remaining: int) -> dict[int, int]:
    merged: dict[int, int] = defaultdict(int)
    for split, trees in seen.items():
        merged[_side(split, remaining)] |= trees
    merged.pop(0, None)
    return dict(merged)


def _count_without(
    seen: dict[int, int], common: Sequence[int], remaining: int, drop: int, need: int
) -> int:
    """The consensus's size without some taxa that stay together. Splits merge in pairs, and one of
    a pair that reaches `need` trees must be among the `common` ones, which reach half as many."""
    found = set()
    for split in common:
        if (seen[split] | seen.get(_side(split ^ drop, remaining), 0)).bit_count() >= need:
            found.add(_side(split, remaining & ~drop))
    return len(found - {0})


def reduced_consensus(trees: Iterable[Iterable[int]], n_taxa: int, strict: bool) -> Reduced:
    """Greedily remove taxa or small clades while the strict or majority consensus gains groups."""
    seen: dict[int, int] = defaultdict(int)  # by split, the set of trees that have it
    count = 0
    for count, splits in enumerate(trees, 1):
        for split in splits:
            seen[split] |= 1 << count
    need = count if strict else count // 2 + 1
    remaining = (1 << n_taxa) - 1
    removed: list[tuple[int, int]] = []
    while True:
        seen = _restricted(seen, remaining)
        common = [split for split, where in seen.items() if 2 * where.bit_count() >= need]
        consensus = [split for split in common if seen[split].bit_count() >= need]
        sides = (side for split in consensus for side in (split, remaining ^ split))
        drops = [1 << taxon for taxon in members(remaining)]
        drops += sorted(side for side in sides if side.bit_count() <= _LARGEST_CLADE)
        sizes = [_count_without(seen, common, remaining, drop, need) for drop in drops]
        gain = max(sizes) - len(consensus)
        if gain < _LEAST_GAIN:
            return Reduced(removed, remaining, sorted(consensus))
        removed.append((drops[sizes.index(max(sizes))], gain))
        remaining &= ~removed[-1][0]

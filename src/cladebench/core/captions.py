"""The field's words for a tree and its supports, for titles, keys and the report."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cladebench.core.consensus import Consensus
from cladebench.core.summary import SampleSummary, SearchSummary, Summary
from cladebench.core.support import TREE_SHARE, Scale, Support
from cladebench.core.words import counted

ABSENT = "\N{EN DASH}"
_OTHER_NAMES = {
    "ufboot": "ultrafast bootstrap",
    "alrt": "SH-aLRT",
    "sh-alrt": "SH-aLRT",
    TREE_SHARE: "percentage of the trees",
}


def weighting(facts: SearchSummary) -> str:
    """The words for a search's implied weights."""
    kind = "extended implied" if facts.settings.get("extended") else "implied"
    return f"{kind} weights with k = {facts.settings['concavity']:g}"


def is_constrained(facts: Summary) -> bool:
    """Whether an analysis had constraints of its own, on which its supports are conditional."""
    return any(facts.settings.get("constraints", {}).values())


def _optimal_trees(facts: SearchSummary) -> str:
    trees = counted(facts.trees or 1, "most parsimonious tree")
    if facts.settings.get("concavity") is None:
        trees += f" of {counted(facts.length, 'step')}"
    else:
        trees += f" under {weighting(facts)} (score {facts.score:.5f})"
    if is_constrained(facts):
        trees += ", with constraints"
    return trees if facts.all_trees_kept else f"{trees} (the cap on trees kept; there are more)"


def tree_caption(facts: Summary, kind: str = "") -> str:
    """What an analysis's consensus is, without a full stop.

    Parameters
    ----------
    facts
        The analysis's own.
    kind
        The kind of consensus, such as "Reduced strict". Unset: that of `Analysis.reported`.

    Examples
    --------
    >>> indices = {"consistency_index": 0.44, "retention_index": 0.67}
    >>> facts = SearchSummary(trees=32, score=597, length=597, all_trees_kept=True, **indices)
    >>> tree_caption(facts)
    'Strict consensus of 32 most parsimonious trees of 597 steps'
    """
    if isinstance(facts, SampleSummary):
        every = facts.settings.get("consensus") == "all-compatible"
        kind = kind or ("All-compatible" if every else "Majority-rule")
        warning = " (NOT CONVERGED)" if facts.unconverged else ""
        held = ", with constraints" if is_constrained(facts) else ""
        return f"{kind} consensus of {facts.samples:,} sampled trees{held}{warning}"
    if isinstance(facts, SearchSummary):
        if facts.trees == 1 and facts.all_trees_kept and not kind:
            return "The single" + _optimal_trees(facts).removeprefix("1")
        return f"{kind or 'Strict'} consensus of {_optimal_trees(facts)}"
    if facts.trees and facts.trees > 1:
        return f"{kind or 'Strict'} consensus of {facts.trees:,} trees"
    return f"{kind} consensus" if kind else "The inferred tree"


def support_name(name: str) -> str:
    """A support's name in plain words. GC alone is that of symmetric resampling.

    >>> [support_name(name) for name in ("bremer", "symmetric-gc", "bootstrap-frequency")]
    ['Bremer', 'GC', 'bootstrap frequency']
    """
    support, resampling = Support.named(name), name.rpartition("-")[0]
    if support.is_bremer:
        return "Bremer"
    if support.scale == Scale.POSTERIOR:
        return "posterior probability"
    if support.scale == Scale.GC:
        return "GC" if resampling == "symmetric" else f"{resampling} GC"
    if name.endswith(("-frequency", "-compatible")):
        return f"{'symmetric resampling' if resampling == 'symmetric' else resampling} frequency"
    return _OTHER_NAMES.get(name, name)


def probability_text(probability: float) -> str:
    """A probability to two places.

    >>> probability_text(0.5), probability_text(1)
    ('0.50', '1')
    """
    return f"{probability:.2f}".replace("1.00", "1")


def support_text(name: str, value: float, upper_bound: bool = False) -> str:
    """One value as it is printed. A posterior, stored as a percentage, becomes a probability.

    >>> support_text("bremer", 3, upper_bound=True), support_text("posterior", 97.2)
    ('≤3', '0.97')
    """
    support = Support.named(name)
    if math.isnan(value):
        return ABSENT
    if math.isinf(value):
        return "∞"
    if support.scale == Scale.POSTERIOR:
        return probability_text(value / 100)
    if support.is_bremer:
        whole = value >= 10 or value == round(value)
        return ("≤" if upper_bound else "") + (f"{value:.0f}" if whole else f"{value:.2g}")
    return str(round(value)).replace("-", "\N{MINUS SIGN}")


@dataclass(frozen=True)
class NodeSupports:
    """The supports of a tree's groups, as they are printed.

    Attributes
    ----------
    names
        What each kind of support is called.
    values
        By split, a text for each name.
    opposed
        The splits with a negative GC, to which resampling prefers a rival.
    outgroup
        The texts of the outgroup's own node, if a rooted tree's file gave it some. Otherwise only
        the ingroup's node has those of the edge that the root divides.
    """

    names: tuple[str, ...] = ()
    values: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    opposed: frozenset[int] = frozenset()
    outgroup: tuple[str, ...] = ()

    @classmethod
    def of(cls, consensus: Consensus, chosen: Sequence[str] | None = None) -> NodeSupports:
        """Some of a consensus's supports. Those that it lacks are passed over.

        Parameters
        ----------
        chosen
            Their names in `Consensus.supports`. Unset: those of `usual_supports`.
        """
        chosen = usual_supports(consensus) if chosen is None else chosen
        sources = dict.fromkeys(Support.named(name).source for name in chosen)
        columns = {name: consensus.values(name) for name in sources if name in consensus.supports}
        values = {
            split: tuple(
                support_text(name, column[split], split in consensus.upper_bounds)
                for name, column in columns.items()
            )
            for split in (consensus.splits if columns else ())
        }
        gc = [column for name, column in columns.items() if Support.named(name).scale == Scale.GC]
        opposed = frozenset(split for split in values if gc and round(gc[0][split]) < 0)
        return cls(tuple(map(support_name, columns)), values, opposed)

    @property
    def heading(self) -> str:
        """Such as "Bremer / GC"."""
        return " / ".join(self.names)

    def key(self) -> str:
        """Sentences that say how to read them on a tree."""
        if not (self.values and self.names):
            return ""
        sentences = [f"At nodes: {self.heading}."]
        if any(text.startswith("≤") for texts in self.values.values() for text in texts):
            sentences.append("≤ marks an upper bound.")
        if self.opposed:
            sentences.append("Dashed: negative GC, so resampling prefers a rival group.")
        return " ".join(sentences)


def usual_supports(consensus: Consensus) -> list[str]:
    """The supports to show unless others are chosen: Bremer, and the first GC or else any other."""
    bremer = [name for name in consensus.supports if Support.named(name).is_bremer]
    others = [name for name in consensus.supports if name not in bremer]
    gc = [name for name in others if Support.named(name).scale == Scale.GC]
    return bremer + (gc or others)[:1]

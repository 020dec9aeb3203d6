"""Giving each figure of a lone matrix's trees what it shows."""

from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from cladebench.compare.attachments import on_consensus
from cladebench.compare.wildcards import LIKELY_PLACE
from cladebench.core.captions import NodeSupports
from cladebench.core.consensus import Consensus
from cladebench.core.names import find_taxa
from cladebench.core.tree import members, renumbered
from cladebench.core.words import counted, joined
from cladebench.figures.apomorphy_marks import Change, apomorphy_marks
from cladebench.figures.clade_grid import GridMethod, clade_grid
from cladebench.figures.placement_marks import placement_marks
from cladebench.figures.side_by_side import HeadedTree, side_by_side
from cladebench.figures.state_marks import state_marks
from cladebench.figures.tree_panel import TreeStyle
from cladebench.figures.trees import tree_figure
from cladebench.figures.wildcard_marks import Wildcard, wildcard_marks
from cladebench.formats.results import consensus_from
from cladebench.tables.trust import GENERATORS, TRUST
from cladebench.workflow.stages.stored_trees import (
    ANCESTRAL_STATES,
    CONSTRAINED,
    FOCAL_PLACES,
    REDUCED,
    WHOLE,
    StoredTree,
    StoredTrees,
)

_CHANGES = {"unambiguous": "Unambiguous", "acctran": "ACCTRAN", "deltran": "DELTRAN"}
_SUREST = 99  # per cent: no simulation shows that a clade is certain


def _lower(caption: str) -> str:
    return caption[0].lower() + caption[1:]


class TreeArtist:
    """Its `kinds` take the arguments in `Entry.about`, and give None for an empty figure."""

    def __init__(self, trees: StoredTrees) -> None:
        self.trees, self.nodes, self.settings = trees, trees.nodes, trees.plan.study.figures
        self.kinds: dict[str, Callable[..., Figure | None]] = {
            "tree": lambda method: self._consensus(trees.forms[method][WHOLE]),
            "majority": lambda method: self._consensus(trees.forms[method][".majority"]),
            "collapsed": self.collapsed,
            "reduced": self.reduced,
            "constrained": self.constrained,
            "versus": self.versus,
            "clades": self.clades,
            "apomorphies": self.apomorphies,
            "ancestors": self.ancestors,
            "places": self.places,
            "trust": self.trust,
        }

    def _style(self, consensus: Consensus) -> TreeStyle:
        taxa, chosen = self.trees.taxa, self.settings.label_groups
        present = self.nodes.taxa_of(consensus)
        clades = set(self.nodes.root(consensus).tree.clades())
        groups = {
            name: [taxa[taxon] for taxon in members(group)]
            for name, group in self.nodes.named.items()
            if (group & present).bit_count() > 1 or group.bit_count() == 1
            if (renumbered(group, present) in clades if chosen is None else name in chosen)
        }
        return TreeStyle(self.trees.focal, groups, self.settings.upright, self.settings.width)

    def _draw(self, consensus: Consensus, title: str, **more: Any) -> Figure:
        more.setdefault("numbers", self.nodes.numbers_on(consensus))
        rooted, style = self.nodes.root(consensus), self._style(consensus)
        names = [self.trees.taxa[taxon] for taxon in self.nodes.stray]
        names += (consensus.taxa[taxon] for taxon in members(rooted.stray))
        if names:
            note = f"Of the outgroup, the root leaves out {joined(names)}."
            more["key"] = f"{more.get('key', '')} {note}".strip()
        return tree_figure(rooted, style=style, title=title, **more)

    def _consensus(self, tree: StoredTree, **more: Any) -> Figure:
        if not self.settings.node_numbers:
            more["numbers"] = None
        return self._draw(*tree, supports=self.trees.supports(tree.consensus), **more)

    def collapsed(self, method: str) -> Figure | None:
        forms = self.trees.forms[method]
        tree = forms.get(".collapsed", forms[WHOLE])
        return (
            self._consensus(tree)
            if tree.consensus.splits != forms[WHOLE].consensus.splits
            else None
        )

    def reduced(self, method: str) -> Figure | None:
        if not (pruned := self.trees.drawings["wildcards"].get(method)):
            return None
        consensus, caption = self.trees.forms[method][REDUCED]
        rooted, wildcards = self.nodes.root(consensus), []
        for each in pruned:
            places = on_consensus((int(place, 16) for place in each["places"]), rooted)
            wildcards.append(Wildcard([self.trees.taxa[taxon] for taxon in each["taxa"]], *places))
        gone = counted(len(self.trees.taxa) - len(consensus.taxa), "taxon", "taxa")
        key = "Supports pass over the pruned taxa." if consensus.supports else ""
        if method in self.trees.plan.samplers:
            key += f" Places with a probability under {LIKELY_PLACE:g} are not marked."
        marks = wildcard_marks(wildcards, self.settings.upright)
        tree = StoredTree(consensus, f"{caption}, without {gone}")
        return self._consensus(tree, marks=marks, key=key)

    def constrained(self, method: str, hypothesis: str) -> Figure:
        consensus, caption = StoredTree.of(
            self.trees.read(CONSTRAINED)["methods"][method][hypothesis]
        )
        return self._consensus(
            StoredTree(consensus, f"{caption}, under the hypothesis {hypothesis}")
        )

    def trust(self, method: str) -> Figure:
        consensus, caption = self.trees.forms[method][WHOLE]
        rows, generators = (
            self.trees.stored.table(t, self.trees.matrix) for t in (TRUST, GENERATORS)
        )
        splits = {number: split for split, number in self.nodes.numbers.items()}
        own = rows[rows.method == method].dropna(subset="trust").set_index("node")
        shown = own[["trust", "low", "high"]].clip(upper=_SUREST)
        texts = {
            splits[node]: (f"{trust:.0f} ({low:.0f}\N{EN DASH}{high:.0f})",)
            for node, trust, low, high in shown.itertuples()
        }
        name = "the percentage of such clades that were true (with its range over the generators)"
        more: dict[str, Any] = {} if self.settings.node_numbers else {"numbers": None}
        if not generators.resembles.any():
            more["key"] = "No generator's matrices resemble the real one."
        title = f"Trust in the {_lower(caption).removeprefix('the ')}"
        return self._draw(
            consensus, title, supports=NodeSupports((name,), texts), with_lengths=False, **more
        )

    def versus(self, left: str, right: str) -> Figure:
        sides = []
        for method in (left, right):
            consensus, caption = self.trees.forms[method][WHOLE]
            supports = self.trees.supports(consensus)
            sides.append(
                HeadedTree(f"{method}: {_lower(caption)}", self.nodes.rooted[method], supports)
            )
        numbers = self.nodes.numbers if self.settings.node_numbers else None
        return side_by_side(*sides, numbers=numbers, style=self._style(consensus))

    def clades(self) -> Figure | None:
        methods = [
            GridMethod(
                method + self.trees.warning(method), set(tree.splits), self.trees.supports(tree)
            )
            for method, forms in self.trees.forms.items()
            for tree in [forms[WHOLE].consensus]
        ]
        named = {taxa: name for name, taxa in self.nodes.named.items()}
        names = {s: named[clade] for s, clade in self.nodes.clades.items() if clade in named}
        title = "Each method's support for each clade"
        if not self.nodes.numbers:
            return None
        return clade_grid(
            self.nodes.numbers, methods, names=names, width=self.settings.width, title=title
        )

    def apomorphies(self, method: str, changes: str, reduced: bool = False) -> Figure | None:
        form = REDUCED if reduced else WHOLE
        rows = self.trees.apomorphies(method, form)
        rows = rows[rows[changes].astype(bool)]
        if rows.empty:
            return None
        by_split: dict[int, list[Change]] = {}
        for row in rows.itertuples():
            by_split.setdefault(row.split, []).append(Change(row.character, row.state, row.unique))
        consensus, caption = self.trees.forms[method][form]
        key = "They are optimised on the fully resolved consensus."
        if method in self.trees.plan.searches:
            on_all = changes == "unambiguous"
            key = f"They hold on {'every' if on_all else 'one'} most parsimonious tree"
            key += ", once the wildcards are pruned from it." if reduced else "."
        title = f"{_CHANGES[changes]} changes on the {_lower(caption).removeprefix('the ')}"
        return self._draw(consensus, title, marks=apomorphy_marks(by_split), key=key)

    def ancestors(self, method: str, character: int) -> Figure:
        stored = self.trees.read(ANCESTRAL_STATES)
        scored = stored["characters"][str(character - 1)]
        names, states = dict(scored["states"]), {1 << t: s for t, s in enumerate(scored["tips"])}
        probabilities: dict[int, dict[str, float]] = {}
        for clade, traced, symbol, probability in stored["methods"][method]:
            if traced == character - 1:
                states.setdefault(int(clade, 16), []).append(symbol)
                names.setdefault(symbol, "")
                if probability is not None:
                    probabilities.setdefault(int(clade, 16), {})[symbol] = probability
        consensus, caption = self.trees.forms[method][WHOLE]
        named = f"Character {character}" + (f" ({scored['name']})" if scored["name"] else "")
        title = f"{named} on the {_lower(caption).removeprefix('the ')}"
        return self._draw(consensus, title, marks=state_marks(names, states, probabilities))

    def places(self, taxon: str) -> Figure:
        stored, taxa = self.trees.read(FOCAL_PLACES), self.trees.taxa
        [tip] = find_taxa([taxon], taxa)
        own, search = stored["taxa"][taxa[tip]], stored["cost_from"]
        host = consensus_from(own["host"])
        shares = {int(place, 16): share / 100 for place, share in own["posteriors"].items()}
        criterion = self.trees.plan.engines[search].criterion if search else None
        marks = placement_marks(
            taxa[tip],
            [int(own["present"], 16)],
            extra_steps={int(place, 16): cost for place, cost in own["costs"].items()},
            probabilities=shares,
            implied=bool(criterion and criterion.implied),
            upright=self.settings.upright,
        )
        tree = f"a most parsimonious tree ({search})" if search else "the all-compatible consensus"
        key = (
            "The rest of the tree was free to change, so a sister may have moved." if search else ""
        )
        if shares:
            sampler = stored["posterior_from"] + self.trees.warning(stored["posterior_from"])
            key += (
                f" Probabilities are from {sampler}; places that this tree lacks "
                f"have {max(0, 1 - sum(shares.values())):.2f} in all."
            )
        title = f"Every place for {taxa[tip]} on {tree}"
        return self._draw(host, title, marks=marks, key=key)

"""Turning a dataset's groups, hypotheses and experiments into constraints and matrices."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from cladebench.core.constraints import Constraint, build_constraints, check_possible, named_taxa
from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix, as_ranges
from cladebench.core.names import find_taxa, name_key
from cladebench.core.overrides import select_characters
from cladebench.core.settings import ConstraintSettings
from cladebench.core.tree import members, taxon_set
from cladebench.engines.protocol import Engine
from cladebench.study.dataset import PRIOR, QuestionSettings
from cladebench.tables.placement import FREE, ORIGINAL


def named_groups(settings: QuestionSettings, taxa: Sequence[str]) -> dict[str, int]:
    """The set of taxa in each of a dataset's groups."""
    groups: dict[str, int] = {}
    for name, listed in settings.groups.items():
        with concerning(f"groups.{name}"):
            if name_key(name) in map(name_key, taxa):
                raise InputError("a group cannot have the name of a taxon")
            groups[name] = named_taxa(listed, taxa, groups)
    return groups


class Question:
    """A dataset's names, resolved against one of its matrices."""

    def __init__(self, settings: QuestionSettings, matrix: Matrix) -> None:
        self.settings = settings
        self.matrix = matrix
        self.groups = named_groups(settings, matrix.taxa)
        with concerning("outgroup"):
            names = settings.expanded(settings.outgroup or matrix.taxa[0])
            self.outgroups = find_taxa(names, matrix.taxa)
            if not 0 < len(self.outgroups) < matrix.n_taxa - 1:
                raise InputError("it needs a taxon, and must leave two or more in the ingroup")
        self.outgroup = self.outgroups[0]  # files hang their trees from one taxon
        with concerning("focal"):
            self.focal = self.taxa(settings.focal)
            if self.focal and matrix.n_taxa < 5:
                raise InputError("a taxon can be moved only in a matrix of 5 taxa or more")
        with concerning("prune"):
            self.prune = self.taxa(settings.prune)
            if matrix.n_taxa - self.prune.bit_count() < 4:
                raise InputError("at least 4 taxa must be left")
            if settings.outgroup and not taxon_set(self.outgroups) & ~self.prune:
                raise InputError("the whole outgroup cannot be pruned")

    def taxa(self, names: Sequence[str]) -> int:
        return named_taxa(names, self.matrix.taxa, self.groups)

    def hypothesis(self, name: str) -> tuple[Constraint, ...]:
        if name == FREE:
            return ()
        with concerning(f"hypotheses.{name}"):
            built = build_constraints(self.settings.hypotheses[name], self.matrix.taxa, self.groups)
            if not built:
                raise InputError("a hypothesis must require or forbid a clade")
            return built

    def positions(self) -> Mapping[str, tuple[Constraint, ...]]:
        """For each position of the prior check, the constraints that put the focal taxa there.

        Every position's clade holds throughout, with the focal taxa inside it or outside.
        """
        check = self.settings.prior_check
        assert check is not None
        n = self.matrix.n_taxa
        with concerning("prior_check"):
            clades = {name: self.taxa(taxa) & ~self.focal for name, taxa in check.positions.items()}
            firm = ((1 << n) - 1) & ~self.taxa(check.floating) | self.focal
            if len(set(clades.values()) - {0}) < len(clades):
                raise InputError("each position needs a different clade, besides the focal taxa")
            found = {}
            for name, stem in clades.items():
                sides = {self.focal, stem, stem | self.focal}
                sides |= {c | self.focal if not stem & ~c else c for c in clades.values()}
                found[name] = tuple(
                    Constraint(side, firm & ~side, name=f"the position {name!r}")
                    for side in sorted(sides)
                    if min(side.bit_count(), (firm & ~side).bit_count()) > 1
                )
                check_possible(found[name], self.matrix.taxa)
        return found

    def constraints(
        self, own: ConstraintSettings, experiment: str = ORIGINAL, hypothesis: str = FREE
    ) -> tuple[Constraint, ...]:
        """A method's own constraints, with a hypothesis's or those that all positions share."""
        with concerning("constraints"):
            found = build_constraints(own, self.matrix.taxa, self.groups)
        found += self.hypothesis(hypothesis)
        if experiment == PRIOR:
            first, *others = self.positions().values()
            shared = [{each.inside for each in other} for other in others]
            found += tuple(c for c in first if all(c.inside in sides for sides in shared))
        check_possible(found, self.matrix.taxa)
        return found

    def changed(self, experiment: str) -> Matrix:
        """The matrix after an experiment."""
        matrix = self.matrix
        if experiment == ORIGINAL:
            return matrix
        blank = np.zeros(matrix.cells.shape, bool)
        excluded = matrix.excluded
        if experiment == PRIOR:
            blank[members(self.focal)] = True
        else:
            changes = self.settings.experiments[experiment]
            with concerning(f"experiments.{experiment}"):
                excluded = excluded | select_characters(changes.exclude, matrix.n_characters)
                for rule in changes.blank:
                    chosen = self.taxa(rule.taxa or matrix.taxa) & ~self.taxa(rule.except_)
                    rows = np.isin(np.arange(matrix.n_taxa), members(chosen))
                    if rule.where_unknown:
                        other = select_characters(str(rule.where_unknown), matrix.n_characters)
                        rows &= matrix.cells[:, other][:, 0] == 0
                    blank |= np.outer(rows, select_characters(rule.characters, matrix.n_characters))
                if not matrix.cells[blank].any() and (excluded == matrix.excluded).all():
                    raise InputError("this changes no scored cell and excludes no character")
        return replace(matrix.blanked(blank), excluded=excluded)

    def _characters(self, ranges: str, usable: np.ndarray, fault: str) -> list[int]:
        chosen = select_characters(ranges, self.matrix.n_characters)
        usable = usable & self.matrix.cells.any(axis=0)
        if "all" not in ranges and (refused := as_ranges(np.flatnonzero(chosen & ~usable))):
            raise InputError(f"character {refused} is {fault} or wholly unscored")
        return np.flatnonzero(chosen & usable).tolist()

    def mapped(self) -> list[int]:
        """The characters to map."""
        with concerning("map"):
            return self._characters(self.settings.map, self.matrix.active, "excluded")

    def traced(self) -> list[int]:
        """The characters whose ancestral states are wanted. They may be excluded ones."""
        matrix = self.matrix
        unusable = {*matrix.unsupported, *matrix.step_matrices} - set(matrix.stepped)
        usable = ~np.isin(np.arange(matrix.n_characters), list(unusable))
        with concerning("ancestral"):
            fault = "excluded and not a plain discrete character,"
            return self._characters(self.settings.ancestral, usable, fault)


def variants(settings: QuestionSettings, engine: Engine) -> list[tuple[str, str]]:
    """The experiments and hypotheses under which a method is run, besides its plain analysis."""
    if not settings.hypotheses or not engine.tests_hypotheses:
        return []
    experiments, hypotheses = (ORIGINAL, *settings.experiments), (FREE, *settings.hypotheses)
    pairs = [pair for pair in product(experiments, hypotheses) if pair != (ORIGINAL, FREE)]
    if settings.prior_check and engine.model:
        pairs.append((PRIOR, FREE))
    return pairs


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | tuple | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def names_for(
    settings: QuestionSettings, own: ConstraintSettings, experiment: str, hypothesis: str
) -> QuestionSettings:
    """Only those of a dataset's names that one analysis uses, so that others may change freely."""
    used: dict[str, Any] = {
        "outgroup": True,
        "hypotheses": {hypothesis},
        "experiments": {experiment},
    }
    if experiment == PRIOR:
        used |= {"focal": True, "prior_check": True}
    kept = settings.model_dump(include=used)
    needed = set(_texts([kept, own.model_dump()]))
    for name, listed in reversed(settings.groups.items()):
        if name in needed:
            needed.update(listed)
    groups = {name: listed for name, listed in settings.groups.items() if name in needed}
    return QuestionSettings(**kept, groups=groups)

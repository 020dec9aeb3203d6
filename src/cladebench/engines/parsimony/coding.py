"""A matrix as the tips' rows, ready for the kernels. See `rows` for their form.

Each informative character becomes one column, or one binary column per step if it is ordered,
or no column if it has a step matrix. Each constraint becomes a binary column too: its taxa are
parted by an edge exactly when that column needs one step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cladebench.compiled.lanes import aligned
from cladebench.core.characters import (
    binary_columns,
    observed_states,
    renumber_states,
    state_counts,
)
from cladebench.core.constraints import Constraint
from cladebench.core.matrix import Matrix
from cladebench.core.step_matrices import StepMatrix
from cladebench.engines.parsimony.rows import (
    GROUP_WORDS,
    CostLayout,
    GapLayout,
    cost_vectors,
    gap_planes,
    state_planes,
)
from cladebench.models.criterion import Criterion
from cladebench.models.parsimony import ParsimonyCharacters

_PENALTY_MARGIN = 1000  # so that no resampled weights can make a broken constraint worth while
_GAP_REACH = 3  # with gaps, a sector's or a partial tree's count can stray so many times as far


class Coded(NamedTuple):
    """What the kernels know of a matrix.

    Its constraints count as characters, and come first. Then come its informative characters,
    and last among them those with step matrices. Kernels are compiled apart for a `gaps` or
    `costs` of None, so that a plain search pays nothing for them.

    blocks: int64 (blocks + 1), where each block's state planes start in a row.
    screened: how many words of a row the screen reads.
    owner: uint32 (columns), each column's character.
    span: uint32 (characters without step matrices), the number of columns of each.
    required: bool (constraints).
    fit: float64, what e extra steps cost, at position e + origin[character]. Straight below
        e = 0, which a partial tree can reach. origin: int64, like `span`.
    implied: whether `fit` is curved. first_step: what one extra step costs.
    penalty: the cost of breaking a constraint, more than any tree can score.
    """

    blocks: np.ndarray
    screened: int
    owner: np.ndarray
    span: np.ndarray
    required: np.ndarray
    fit: np.ndarray
    origin: np.ndarray
    implied: bool
    first_step: float
    penalty: float
    gaps: GapLayout | Any  # or None, which only the kernels that take it as an argument can meet
    costs: CostLayout | Any  # likewise


@dataclass(frozen=True, eq=False)
class Problem:
    """A coded matrix with its tips' rows.

    tips: uint64 (taxa, words). weights, least: one per constraint and character.
    characters: the matrix's column for each character.
    """

    coded: Coded
    tips: np.ndarray
    weights: np.ndarray
    least: np.ndarray
    characters: np.ndarray
    constraints: tuple[Constraint, ...]


@dataclass(frozen=True, eq=False)
class Columns:
    """The informative characters of a matrix, recoded once for any number of problems."""

    criterion: Criterion
    cells: np.ndarray  # uint32 (taxa, columns); 0 allows every state
    applies: np.ndarray  # bool (taxa, columns), as in `ParsimonyCharacters`
    inapplicable: np.ndarray  # likewise
    span: np.ndarray  # the number of columns of each character that has any
    step_cells: np.ndarray  # uint32 (taxa, characters with step matrices)
    step_matrices: Sequence[StepMatrix]
    characters: np.ndarray  # the matrix's number for each character, of either kind
    weights: np.ndarray
    concavities: np.ndarray
    least: np.ndarray  # int64, in the units of its step matrix if a character has one
    worst: float  # the most that any tree can score above the least

    @classmethod
    def of(cls, matrix: Matrix, criterion: Criterion, every_state: bool = False) -> Columns:
        """With `every_state`, it keeps the states and characters that cost the same on any tree."""
        read = ParsimonyCharacters.of(matrix, criterion)
        bounds, spans = read.bounds(), read.spans
        changing = (bounds.most > 0) | (read.regional & read.cells.any(axis=0))
        informative = (changing if every_state else bounds.informative) & matrix.active
        stepped = np.flatnonzero(informative & read.has_step_matrix)
        step_matrices = [read.step_matrices[character] for character in stepped.tolist()]

        cells, lone = _without_lone_states(read.cells, read.ordered | read.regional | every_state)
        present = observed_states(cells)
        planes = np.where(read.ordered, 2, np.bitwise_count(present).astype(int))
        plain = np.flatnonzero(informative & ~read.has_step_matrix)
        plain = plain[np.argsort(-planes[plain], kind="stable")]
        owner = np.repeat(plain, spans[plain])
        columns = renumber_states(cells, present)[:, owner]
        columns[:, spans[owner] > 1] = binary_columns(cells[:, plain[spans[plain] > 1]])[0]

        characters = np.concatenate([plain, stepped])
        scales = [each.scale for each in step_matrices]
        least = np.concatenate([(bounds.least - lone)[plain], bounds.least[stepped] * scales])
        return cls(
            criterion=criterion,
            cells=columns,
            applies=read.applies[:, owner],
            inapplicable=read.inapplicable[:, owner],
            span=spans[plain],
            step_cells=read.cells[:, stepped],
            step_matrices=step_matrices,
            characters=characters,
            weights=matrix.weights[characters],
            concavities=criterion.concavities(read.scored)[characters],
            least=np.rint(least).astype(np.int64),
            worst=float(matrix.weights[characters] @ (bounds.most - bounds.least)[characters]),
        )

    @property
    def has_whole_scores(self) -> bool:
        """Whether any two trees differ by a whole number of steps."""
        whole = not (self.weights % 1).any() and all(m.scale == 1 for m in self.step_matrices)
        return whole and not self.criterion.implied

    def problem(self, constraints: Sequence[Constraint] = ()) -> Problem:
        """These columns under some constraints."""
        n, count = len(self.cells), len(constraints)
        sides = np.array([each.sides(n) for each in constraints], np.uint32).reshape(count, n).T
        cells = np.hstack([sides, self.cells])
        applies = np.hstack([np.ones(sides.shape, bool), self.applies])
        blocks, tips = state_planes(cells, applies)
        screened, gaps, costs = tips.shape[1], None, None
        if not applies.all():
            inapplicable = np.hstack([np.zeros(sides.shape, bool), self.inapplicable])
            gaps, planes = gap_planes(tips.shape[1], cells, applies, inapplicable)
            screened, tips = gaps.start, np.hstack([tips, planes])
        if gaps or self.step_matrices:  # gaps always come with costs, to compile one kind fewer
            costs, tips = self._with_costs(tips)
        span = np.concatenate([np.ones(count), self.span]).astype(np.uint32)
        reach = (n + 2) * int(span.max(initial=1)) * (_GAP_REACH if gaps else 1)
        fit, origin = self._curves(reach)
        coded = Coded(
            blocks=blocks,
            screened=screened,
            owner=np.repeat(np.arange(len(span), dtype=np.uint32), span),
            span=span,
            required=np.array([each.required for each in constraints], bool),
            fit=fit,
            origin=np.concatenate([np.full(count, reach), origin]),
            implied=self.criterion.implied,
            first_step=self.criterion.first_step,
            penalty=float(np.ceil(_PENALTY_MARGIN * (self.worst + 1))),
            gaps=gaps,
            costs=costs,
        )
        weights = np.concatenate([np.zeros(count), self.weights])
        least = np.concatenate([np.ones(count, np.int64), self.least])
        return Problem(coded, tips, weights, least, self.characters, tuple(constraints))

    def _curves(self, reach: int) -> tuple[np.ndarray, np.ndarray]:
        """`Coded.fit` and its origins: for each concavity, a curve from -reach to reach steps."""
        own = np.append(self.concavities[: len(self.span)], self.criterion.concavity or np.inf)
        distinct, which = np.unique(own, return_inverse=True)
        above = self.criterion.cost(
            np.tile(np.arange(reach + 1), (len(distinct), 1)), distinct[:, None]
        )
        below = np.arange(-reach, 0) / (1 + (self.criterion.concavity or 0))
        curves = np.hstack([np.tile(below, (len(distinct), 1)), above])
        return curves.ravel(), which[:-1] * curves.shape[1] + reach

    def _with_costs(self, tips: np.ndarray) -> tuple[CostLayout, np.ndarray]:
        """Add the costs of the characters with step matrices to the tips' rows."""
        sizes, tables, vectors = cost_vectors(self.step_cells, self.step_matrices)
        tips = np.pad(tips, ((0, 0), (0, -tips.shape[1] % GROUP_WORDS)))
        bends = 1 / self.concavities[len(self.span) :]
        layout = CostLayout(
            start=tips.shape[1],
            sizes=sizes,
            tables=aligned(tables),
            units=np.array([1 / each.scale for each in self.step_matrices], float),
            slopes=self.criterion.first_step * (1 + bends),
            bends=bends,
            shortcuts=np.array([each.shortcut for each in self.step_matrices], float),
        )
        return layout, np.hstack([tips, vectors])


def _without_lone_states(cells: np.ndarray, spared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Blank each cell whose one state no other cell allows: on any tree it costs one step."""
    counts = state_counts(cells)
    bits = np.uint32(1) << np.arange(len(counts), dtype=np.uint32)
    rare = np.bitwise_or.reduce((counts == 1) * bits[:, None], axis=0)
    lone = (np.bitwise_count(cells) == 1) & (cells & rare > 0) & ~spared
    return np.where(lone, np.uint32(0), cells), lone.sum(axis=0)

"""An engine in one file: neighbour joining (Saitou & Nei 1987) on the share of differing cells."""

from typing import Literal

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.consensus import Consensus
from cladebench.core.tree import side_without
from cladebench.engines.protocol import Engine, MethodSettings, Task
from cladebench.engines.registry import register


class JoiningSettings(MethodSettings):
    """Neighbour joining."""

    type: Literal["nj"] = "nj"
    power: float = 1
    """Distances are raised to this."""


@register
class NeighbourJoining(Engine[JoiningSettings]):
    settings_class = JoiningSettings

    def run(self, task: Task) -> Analysis:
        cells, n = task.matrix.cells[:, task.matrix.active], task.matrix.n_taxa
        scored = (cells[:, None] > 0) & (cells > 0)
        differing = scored & (cells[:, None] & cells == 0)
        distances = (differing.sum(axis=2) / scored.sum(axis=2).clip(1)) ** self.settings.power
        clades, splits = [1 << taxon for taxon in range(n)], []
        while len(clades) > 3:
            totals = distances.sum(axis=0)
            criterion = (len(clades) - 2) * distances - totals - totals[:, None]
            np.fill_diagonal(criterion, np.inf)
            a, b = sorted(np.unravel_index(criterion.argmin(), criterion.shape))
            distances[a] = distances[:, a] = (distances[a] + distances[b] - distances[a, b]) / 2
            distances = np.delete(np.delete(distances, b, 0), b, 1)
            clades[a] |= clades.pop(b)
            splits.append(side_without(clades[a], n))
        return Analysis(Consensus(task.matrix.taxa, tuple(splits)))

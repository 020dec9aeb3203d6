"""Conditioning the likelihood on the characters that could have been collected.

A chance found by subtraction from 1 is good to about 1e-16 an edge. The sampler's shortest edge
keeps it above 1e-8, even for four scored taxa, so that leaves more digits than the likelihood has.
"""

from typing import Any

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import load, opaque, reinterpret, spread, to_float, total
from cladebench.engines.bayes.ascertainment import (
    INFORMATIVE_BINARY,
    INFORMATIVE_UNORDERED,
    VARIABLE_UNORDERED,
)
from cladebench.engines.bayes.math_kernels import LOG2, any_negative, split_log
from cladebench.engines.bayes.model import Model
from cladebench.engines.bayes.program_kernels import multiply_rows, pass_rows, uncollectable
from cladebench.engines.bayes.shortcut_kernels import (
    informative_binary,
    informative_unordered,
    variable_unordered,
)
from cladebench.engines.bayes.vectors import LANES
from cladebench.engines.bayes.workspace import Work, star_node

_LEAST_CHANCE = 1e-13  # any less is lost in rounding, and the tree is ruled out


@inline
def _join_program(model: Model, work: Work, node: int, nodes: Any, edges: Any, many: bool) -> None:
    pass_rows(model, work, nodes[0], edges[0], work.left_message, many)
    pass_rows(model, work, nodes[1], edges[1], work.right_message, many)
    multiply_rows(model, work, node, many)


@inline
def _shortcuts(model: Model, work: Work, node: int, nodes: Any, edges: Any, star: bool) -> None:
    for block in model.blocks:
        if block.method == VARIABLE_UNORDERED:
            variable_unordered(model, work, block, node, nodes, edges, star)
        elif block.method == INFORMATIVE_BINARY:
            informative_binary(model, work, block, node, nodes, edges, star)
        elif block.method == INFORMATIVE_UNORDERED:
            informative_unordered(model, work, block, node, nodes, edges, star)


@inner
def _join_with_shortcuts(model: Model, work: Work, node: int, nodes: Any, edges: Any) -> None:
    if len(model.terms):
        _join_program(model, work, node, nodes, edges, True)
    _shortcuts(model, work, node, nodes, edges, False)


@inline
def join_ascertainment(model: Model, work: Work, node: int, nodes: Any, edges: Any) -> None:
    """Give `node` the sums over the first two of three nodes, each along its edge."""
    if model.shortcuts:
        _join_with_shortcuts(model, work, node, nodes, edges)
    else:
        _join_program(model, work, node, nodes, edges, False)


@inline
def _log_collectable(model: Model, work: Work) -> float:
    """The weighted sum of the logs of `work.collectable`."""
    logs = exponents = spread(np.float32(0))
    signs = reinterpret(logs)
    first = 0
    while first < len(model.class_weights):
        chances, weights = load(work.collectable, first), load(model.class_weights, first)
        exponent, log = split_log(chances)
        logs += log * weights
        exponents += to_float(exponent) * weights
        signs |= reinterpret(chances - _LEAST_CHANCE)
        first = opaque(first + LANES)
    return np.inf if any_negative(signs) else total(logs) + LOG2 * total(exponents)


@inner
def _correction_with_shortcuts(model: Model, work: Work, nodes: Any, edges: Any) -> float:
    spare = star_node(work)
    _shortcuts(model, work, spare, nodes, edges, True)
    if len(model.terms):
        _join_program(model, work, spare, nodes, edges, True)
        pass_rows(model, work, nodes[2], edges[2], work.left_message, True)
    for block in model.blocks:
        for each in range(block.classes if block.end_term > block.first_term else 0):
            missed = uncollectable(model, work, block, each, spare)
            work.collectable[np.uint32(block.first_class + each)] = 1 - missed
    return -_log_collectable(model, work)


@inline
def correction(model: Model, work: Work, nodes: Any, edges: Any) -> float:
    """What conditioning adds to the log likelihood of a star. Sets `work.collectable`."""
    if model.shortcuts:
        return _correction_with_shortcuts(model, work, nodes, edges)
    spare, result = star_node(work), 0.0
    _join_program(model, work, spare, nodes, edges, False)
    pass_rows(model, work, nodes[2], edges[2], work.left_message, False)
    for block in model.blocks:
        only = np.uint32(block.first_class)
        work.collectable[only] = chance = 1 - uncollectable(model, work, block, 0, spare)
        result -= model.class_weights[only] * np.log(chance) if chance > _LEAST_CHANCE else np.inf
    return result

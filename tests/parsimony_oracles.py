"""Steps under each criterion, by slow, plain calculations that share no code with the engine."""

from itertools import product

import numpy as np

GAP = "-"


def cell_sets(matrix, character):
    """Each cell's states and any gap, as a set. That of an unknown cell is empty."""
    sets = []
    cells = (matrix.cells | matrix.beside_gaps)[:, character].tolist()
    for taxon, cell in enumerate(cells):
        states = {state for state in range(cell.bit_length()) if cell >> state & 1}
        if states and matrix.ordered[character]:
            states = set(range(min(states), max(states) + 1))
        if matrix.gaps[taxon, character] or (states and not matrix.cells[taxon, character]):
            states.add(GAP)
        sets.append(states)
    return sets


def step_matrix_steps(tree, sets, states, cost):
    """The least cost of all assignments of states to the inner nodes of an unrooted tree."""
    tree, n = tree.rooted_at(0), tree.n_taxa
    table = np.array([[cost(a, b) for b in states] for a in states], float)
    inner = np.array(list(product(range(len(states)), repeat=len(tree.parent) - n))).T
    total = 0
    for node, parent in enumerate(tree.parent[:-1]):
        if node < n:
            allowed = [states.index(state) for state in sets[node] or states]
            total = total + table[allowed].min(axis=0)[inner[parent - n]]
        else:
            total = total + table[inner[node - n], inner[parent - n]]
    return float(total.min())


def inapplicable_steps(tree, sets):
    """The four passes of Brazeau, Guillerme & Smith (2019) on a rooted, binary tree."""
    n, children = tree.n_taxa, tree.children()
    inner = range(n, len(tree.parent))
    everything = set().union({GAP, 0}, *sets)
    first = [cell or everything for cell in sets]
    for node in inner:
        left, right = (first[child] for child in children[node])
        both = left - {GAP} and right - {GAP}
        if (left & right) - {GAP}:
            first.append(left & right)
        elif left & right:
            first.append(left | right if both else {GAP})
        else:
            first.append((left | right) - {GAP} if both else left | right)

    final = list(first)
    for node in reversed(inner[:-1]):
        if GAP in first[node]:
            below = set().union(*(first[child] for child in children[node]))
            final[node] = first[node] - {GAP} or below - {GAP} or {GAP}
            if final[tree.parent[node]] == {GAP}:
                final[node] = {GAP}

    last, active = [], []
    for tip in range(n):
        above = final[tree.parent[tip]]
        shared = first[tip] & above
        last.append(first[tip] - {GAP} if shared and above != {GAP} else first[tip])
        active.append(bool((shared or first[tip]) - {GAP}))

    steps = 0
    for node in inner:
        left, right = (last[child] for child in children[node])
        applies = final[node] != {GAP}
        steps += all(active[child] for child in children[node]) and not (applies and left & right)
        active.append(any(active[child] for child in children[node]))
        last.append(((left & right or left | right) - {GAP} or {GAP}) if applies else {GAP})
    return steps


def _character_steps(matrix, tree, gaps, character):
    sets, ordered = cell_sets(matrix, character), matrix.ordered[character]
    if gaps == "missing":
        sets = [set() if GAP in cell else cell for cell in sets]
    has_gaps = any(GAP in cell for cell in sets)
    seen = set().union(*sets) - {GAP} or {0}
    states = list(range(min(seen), max(seen) + 1))
    if gaps == "inapplicable" and character not in matrix.step_matrices:
        if not ordered or len(states) == 1:
            return inapplicable_steps(tree, sets)
        columns = (
            [{state if state == GAP else int(state > cut) for state in cell} for cell in sets]
            for cut in states[:-1]
        )
        return sum(inapplicable_steps(tree, column) for column in columns)

    costs = {(a, b): abs(a - b) if ordered else a != b for a, b in product(states, states)}
    if character in matrix.step_matrices:
        rows = matrix.step_matrices[character].costs
        states = list(range(len(rows)))
        costs = {(a, b): rows[a][b] for a, b in product(states, states)}
    if has_gaps:
        far = max(1, -(-max(costs.values()) // 2))
        costs |= {pair: far for state in states for pair in ((state, GAP), (GAP, state))}
        states, costs[GAP, GAP] = [*states, GAP], 0
    return step_matrix_steps(tree, sets, states, lambda a, b: costs[a, b])


def oracle_steps(matrix, tree, gaps):
    """Every character's steps on a rooted, binary tree."""
    return [_character_steps(matrix, tree, gaps, c) for c in range(matrix.n_characters)]

"""The methods paragraph's sentences on the matrices: what was read, or how it was simulated."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from cladebench.core.matrix import Matrix, as_ranges
from cladebench.core.words import capitalised, counted, joined, spoken
from cladebench.simulate.generators.homoplasy import USUAL_CHANGES, USUAL_SHAPE
from cladebench.simulate.settings import (
    HierarchySettings,
    MissingSettings,
    SimulationSettings,
    TreeSettings,
)

Values = Mapping[str, Any]

_DRAWS = {
    "uniform": "between {} and {} (uniform)",
    "log-uniform": "between {} and {} (log-uniform)",
    "log-normal": "about {} (log-normal, with a standard deviation of {} in the log)",
    "gamma": "about {} (gamma-distributed, with shape {})",
}
_PATTERNS = {
    "random": "at random",
    "fossils": "among the fossil taxa",
    "blocks": "in blocks of characters",
    "fast": "more often in the faster characters",
    "slow": "more often in the slower characters",
    "copy": "as in another matrix",
}
_KEPT = {"all": "all", "variable": "only variable", "informative": "only parsimony-informative"}
_MODELS = {
    "mk": "the Mk model",
    "hky": "HKY85, recoded as purines and pyrimidines",
    "homoplasy": "a model without shared branch lengths (after Goloboff et al. 2018)",
    "heterotachy": "Mk with rates that shift on the tree",
    "skewed": "Mk with unequal state frequencies for each character",
    "correlated": "Mk with correlated groups of characters",
}
_OWN_SETTINGS = {
    "heterotachy": "a character's speed was redrawn on a branch with probability {shifts}, from a "
    "gamma distribution with shape {shift_shape}",
    "skewed": "state frequencies had a symmetric Dirichlet distribution with parameter {evenness}",
    "correlated": "in groups of {group_size}, a character followed its group on a branch with "
    "probability {correlation}",
}


def characters_named(columns: Sequence[int] | np.ndarray, verb: str) -> str:
    """A clause on some characters, which are counted from 0.

    >>> characters_named([0, 1, 2, 6], "ordered"), characters_named([4], "excluded")
    ('characters 1–3 and 7 were ordered', 'character 5 was excluded')
    """  # noqa: RUF002
    numbers = joined(as_ranges(columns).replace("-", "\N{EN DASH}").split(), None)
    return (
        f"characters {numbers} were {verb}"
        if len(columns) > 1
        else f"character {numbers} was {verb}"
    )


def _treatment(matrix: Matrix) -> Iterator[str]:
    """Clauses on the ordering, exclusion and weights of the characters."""
    ordered = matrix.ordered & matrix.active
    if ordered.sum() == matrix.active.sum():
        yield "all characters were ordered"
    elif ordered.any():
        yield characters_named(np.flatnonzero(ordered), "ordered")
    elif not matrix.stepped:
        yield "all characters were unordered"
    if matrix.stepped:
        yield characters_named(matrix.stepped, "given step matrices")
    if not matrix.active.all():
        yield characters_named(np.flatnonzero(~matrix.active), "excluded")
    for weight in sorted(set(matrix.weights[matrix.active].tolist()) - {1}):
        columns = np.flatnonzero(matrix.active & (matrix.weights == weight))
        yield characters_named(columns, f"given a weight of {weight:g}")


def lone_matrix(
    file: str, matrix: Matrix, facts: Values, outgroup: Sequence[int], recoded: bool = False
) -> Iterator[str]:
    """`matrix` is as it was analysed, and `facts` are those stored with it.

    recoded: whether some method takes gaps as inapplicable.
    """
    cells, gaps = matrix.cells[:, matrix.active], matrix.gaps[:, matrix.active]
    size, informative = max(cells.size, 1), round(facts["informative"] * cells.shape[1])
    blanks = f"{((cells == 0) & ~gaps).sum() / size:.1%} of the cells were missing"
    if gaps.any():
        blanks += f" and {gaps.sum() / size:.1%} inapplicable"
    yield (
        f"The matrix {file} was analysed with {counted(matrix.n_taxa, 'taxon', 'taxa')} and "
        f"{counted(cells.shape[1], 'character')}, of which {informative:,} "
        f"{'was' if informative == 1 else 'were'} parsimony-informative; {blanks}."
    )
    yield capitalised("; ".join(_treatment(matrix)))
    if recoded and (matrix.ordered & matrix.active & matrix.has_gaps).any():
        yield "Where gaps were inapplicable, an ordered character was scored as binary ones."
    if deleted := [spoken(name) for name in facts["deleted"]]:
        yield f"{joined(deleted, None)} {'were' if len(deleted) > 1 else 'was'} left out."
    names = (spoken(matrix.taxa[taxon]) for taxon in outgroup)
    yield f"Trees were rooted on {joined(names, None)}."


def _span(facts: Sequence[Values], key: str) -> str:
    low, high = min(each[key] for each in facts), max(each[key] for each in facts)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def read_matrices(name: str, files: Sequence[str], facts: Sequence[Values], tree: str) -> str:
    """Of a dataset whose matrices are compared with the true tree in the file `tree`."""
    several = len({each.get("true_tree") for each in facts}) > 1
    truth = "each with its own true tree among" if several else "whose true tree is"
    return (
        f"The dataset {name} has {counted(len(facts), 'matrix', 'matrices')} "
        f"({joined(files, 3)}) of {_span(facts, 'taxa')} taxa and {_span(facts, 'characters')} "
        f"characters, {truth} {PurePath(tree).name}."
    )


def scored_on(scored: str | Sequence[str] | None) -> Iterator[str]:
    """From a dataset's `scored`."""
    if scored:
        taxa = "the extant taxa" if isinstance(scored, str) else joined(map(spoken, scored), None)
        yield f"Trees were pruned to {taxa} before they were compared with the true one."


def _said(value: Any, words: Mapping[str, str] | None = None, form: str = "{:g}") -> str:
    """A setting that may be a list or a distribution."""
    if isinstance(value, list | tuple):
        return " or ".join(_said(each, words, form) for each in value)
    if isinstance(value, Mapping):
        [(kind, given)] = value.items()
        if kind == "choice":
            return f"{_said(given, words, form)} (at random)"
        if kind == "quantiles":
            ends = (form.format(pick(given.values())) for pick in (min, max))
            return "between {} and {} (from a table of quantiles)".format(*ends)
        return _DRAWS[kind].format(*(form.format(each) for each in given))
    if value is None:
        return "none"
    return (words or {}).get(value, value) if isinstance(value, str) else form.format(value)


def _with_defaults(given: Values, settings: Any) -> dict[str, Any]:
    return {name: field.default for name, field in settings.model_fields.items()} | dict(given)


def _trees(tree: Any, sampled: bool) -> str:
    if isinstance(tree, str):
        return f"{'trees drawn from' if sampled else 'the tree in'} {PurePath(tree).name}"
    if isinstance(tree, list) or "choice" in tree:
        options = tree if isinstance(tree, list) else tree["choice"]
        return " or ".join(_trees(each, sampled) for each in options)
    tree = _with_defaults(tree, TreeSettings)
    text = f"{_said(tree['shape'])} trees of {_said(tree['tips'])} tips"
    if "birth-death" in text:
        text += f" (speciation rate {_said(tree['birth'])}, extinction rate {_said(tree['death'])})"
    return text + (f", scaled to a height of {_said(tree['height'])}" if tree["height"] else "")


def _states(states: Any) -> str:
    if isinstance(states, list):
        return " or ".join(map(_states, states))
    if not isinstance(states, Mapping) or not all(str(key).isdigit() for key in states):
        return f"{_said(states)} states"
    total = sum(states.values())
    if len(states) == 1:
        return f"{next(iter(states))} states"
    return joined(f"{count} states ({share / total:.0%})" for count, share in states.items())


def _blanks(missing: Any) -> str:
    if isinstance(missing, list):
        return ", or ".join(map(_blanks, missing))
    if not missing:
        return "no cells were blanked"
    missing = _with_defaults(missing, MissingSettings)
    if missing["matrix"]:
        return f"cells were blanked as in {_said(missing['matrix'])}"
    share, where = _said(missing["share"], form="{:.0%}"), _said(missing["pattern"], _PATTERNS)
    return f"{share} of the cells were blanked, {where}"


def _hierarchy(hierarchy: Any) -> str:
    if isinstance(hierarchy, list):
        return ", or ".join(map(_hierarchy, hierarchy))
    if not hierarchy:
        return "no character depended on another"
    hierarchy = _with_defaults(hierarchy, HierarchySettings)
    return (
        f"{_said(hierarchy['controlling'])} of the characters each controlled whether "
        f"{_said(hierarchy['dependent'])} others applied"
    )


def _models(settings: Values) -> set[str]:
    return {model for model in _MODELS if model in str(settings["model"])}


def _rates(settings: Values, unit: str = "unit of branch length") -> Iterator[str]:
    """Clauses on how much characters changed, and on each model's own settings."""
    models, fitted = _models(settings), "fitted to that matrix"
    said = {name: _said(settings[name]) for name in ("shifts", "shift_shape", "evenness")}
    said |= {name: _said(settings[name]) for name in ("group_size", "correlation")}
    if "hky" in models:
        bases = joined(f"{base} {_said(share)}" for base, share in settings["frequencies"].items())
        yield f"the transition ratio was {_said(settings['kappa'])} and base frequencies {bases}"
    if models - {"homoplasy"}:
        rate = f"{_said(settings['rate'])} changes per {unit}" if settings["rate"] else fitted
        yield f"the rate was {rate}"
        if settings["gamma_shape"] or not settings["rate"]:
            yield (
                f"rates varied among characters in {_said(settings['gamma_categories'])} "
                "categories of a gamma distribution with shape "
                + (_said(settings["gamma_shape"]) if settings["gamma_shape"] else fitted)
            )
    if "homoplasy" in models:
        unset = settings.get("like") and not settings["changes"]
        mean = fitted if unset else _said(settings["changes"] or USUAL_CHANGES)
        given = settings["changes_shape"]
        shape = fitted if unset and not given else _said(given or USUAL_SHAPE)
        yield (
            f"the mean number of changes on equally likely edges was {mean}, and those after the "
            f"first were negative binomial with shape {shape}"
        )
    yield from (text.format(**said) for model, text in _OWN_SETTINGS.items() if model in models)


def fitted_model(settings: Values) -> str:
    """A phrase for a generator that simulates on trees of length 1."""
    return f"{_MODELS[settings['model']]}: {'; '.join(_rates(settings, 'character'))}"


def _evolution(settings: Values) -> Iterator[str]:
    """Clauses on how characters evolved and were kept."""
    if _models(settings) - {"hky"} and not settings["like"]:
        yield f"characters had {_states(settings['states'])}"
    if settings["ordered"]:
        yield f"{_said(settings['ordered'], form='{:.0%}')} of the multistate ones were ordered"
    yield from _rates(settings)
    if settings["clock_sd"]:
        yield (
            "each branch's rate was log-normal, with a standard deviation of "
            f"{_said(settings['clock_sd'])} in the log"
        )
    if settings["hierarchy"]:
        yield _hierarchy(settings["hierarchy"])
    if settings["missing"]:
        yield _blanks(settings["missing"])
    if not settings["like"]:
        yield f"{_said(settings['keep'], _KEPT)} characters were kept"
    if (settings["min_ci"], settings["max_ci"]) != (0, 1):
        yield (
            "matrices were kept if their consistency index on the true tree lay between "
            f"{_said(settings['min_ci'])} and {_said(settings['max_ci'])}"
        )
    if settings["delete"]:
        yield f"the taxa deleted afterwards were {spoken(_said(settings['delete'], {'': 'none'}))}"
    if settings["delete_fossils"]:
        share = _said(settings["delete_fossils"], form="{:.0%}")
        yield f"{share} of the fossils were deleted afterwards"


def simulation(
    name: str, tree: Any, given: Values, count: int, pyvolve: str, sampled: bool = False
) -> Iterator[str]:
    """`tree` and `given` are the dataset's settings as written. `pyvolve` is its version.

    sampled: whether a file gives several trees.
    """
    settings = _with_defaults(given, SimulationSettings)
    size = f"of {_said(settings['characters'], form='{:,}')} characters"
    if settings["like"]:
        size = f"with the states and unscored cells of {_said(settings['like'])}"
    yield (
        f"For the dataset {name}, {counted(count, 'matrix', 'matrices')} {size} "
        f"{'were' if count > 1 else 'was'} simulated on {_trees(tree, sampled)}, under "
        f"{_said(settings['model'], _MODELS)}."
    )
    yield capitalised("; ".join(_evolution(settings)))
    if _models(settings) & {"mk", "hky"}:
        only = "For plain Mk and HKY, " * bool(_models(settings) - {"mk", "hky"})
        yield (
            f"{only}Pyvolve {pyvolve} (Spielman & Wilke 2015) set up the substitution model and "
            "assigned characters to its rate categories, and cladebench drew the states along each "
            "branch."
        )

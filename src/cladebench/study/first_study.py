"""A study file that suits one matrix, with comments on what to try next."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from cladebench.core.matrix import Matrix
from cladebench.trust.settings import USUAL_GENERATORS

_MANY_TAXA = 40  # a milder concavity does best on the larger of Smith's (2019) two trees
_CONCAVITY, _MILDER_CONCAVITY = 5, 10
_MOST_FOR_BREMER = 150  # taxa; beyond that its searches take minutes, and give upper bounds
_TRUST_BATCH = 20


def _inline(value: Any) -> str:
    """A value as YAML on one line, in which any text stays text."""
    text = yaml.safe_dump(
        [value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=2**30
    )
    return text.strip()[1:-1]


def study_name(folder: str) -> str:
    """A folder's name, made fit to be a study's.

    >>> study_name("My paper (2nd)"), study_name("..")
    ('My-paper-2nd', 'study')
    """
    return "-".join(re.findall(r"\w+", folder))[:100].strip("-") or "study"


def _gaps(matrix: Matrix) -> tuple[dict[str, str], str]:
    """The treatment of gaps, and a comment on it."""
    if not (matrix.has_gaps & matrix.active).any():
        return {}, ""
    if matrix.gaps_as_state:
        return {"gaps": "state"}, "The file asks for gaps to count as a state."
    if matrix.has_gaps[matrix.stepped].any():
        return {
            "gaps": "missing"
        }, "A character with a step matrix has gaps, so they count as missing."
    why = "Gaps mean that a character does not apply. If yours mean unknown, write gaps: missing."
    return {"gaps": "inapplicable"}, why


def _can_sample(matrix: Matrix) -> bool:
    return not (matrix.weights[matrix.active] % 1).any()


def _methods(matrix: Matrix, bremer: bool) -> Iterator[str]:
    gaps, why = _gaps(matrix)
    support = ["bremer", "symmetric"] if bremer else ["symmetric"]
    concavity = _CONCAVITY if matrix.n_taxa < _MANY_TAXA else _MILDER_CONCAVITY
    if why:
        yield f"# {why}"
    yield f"equal: {_inline({'type': 'parsimony', **gaps, 'support': support})}"
    yield f"implied: {_inline({'type': 'parsimony', **gaps, 'concavity': concavity})}"
    if not _can_sample(matrix):
        yield "# A Bayesian analysis needs whole weights. Set some under weights, and then add:"
        yield "# bayes: {type: bayes}"
    elif matrix.stepped:
        yield "bayes: {type: bayes, step_matrices: unordered} # the Mk model has no costs"
    else:
        yield "bayes: {type: bayes}"


def _questions(matrix: Matrix, given: Mapping[str, Any]) -> Iterator[str]:
    last = list(matrix.taxa[-3:])
    if "outgroup" not in given:
        yield f"outgroup: {_inline(matrix.taxa[0])} # the first taxon; or a list of several"
    yield "# Remove the # from any of these, and run again. No finished analysis is repeated."
    if "focal" not in given:
        yield f"# focal: {_inline(last[-1:])} # highlighted, and tried in every other place"
    yield "# groups: # labelled on the trees"
    yield f"#   My-group: {_inline(last[:2])}"
    yield "# hypotheses: # what a reviewer prefers, against the free analysis"
    yield f"#   rival: {{require: [{_inline(last[1:])}]}}"
    yield "# ancestral: 1 2 # characters whose states to reconstruct at each node"
    yield "# majority_rule: true"


def _trust(matrix: Matrix, replicates: int | None) -> Iterator[str]:
    if replicates is None:
        yield "# trust: {replicates: 20} # simulate matrices like it, to learn what to trust"
        return
    yield "trust:"
    yield f"  replicates: {replicates} # simulations for each generator, and for each hypothesis"
    yield "  effort: light # or full, to analyse each simulation as thoroughly as the real matrix"
    yield "  generators: # their rates are fitted to the matrix"
    for name, settings in USUAL_GENERATORS.items():
        trees = settings["trees"] if _can_sample(matrix) else "parsimony"
        yield f"    {name}: {_inline(settings | {'trees': trees})}"


def first_study(
    name: str, file: str, matrix: Matrix, given: Mapping[str, Any], replicates: int | None = None
) -> str:
    """The text of a study of one matrix. `given` are any more settings of its dataset.

    With `replicates`, it also measures trust.
    """
    bremer = matrix.n_taxa <= _MOST_FOR_BREMER and replicates is None
    dataset = [f"{key}: {_inline(value)}" for key, value in {"matrices": file, **given}.items()]
    lines = [
        f"# Trees, supports and diagnoses for a matrix of {matrix.n_taxa} taxa and "
        f"{matrix.n_characters} characters.",
        "# Run it with: cladebench run",
        "",
        f"name: {_inline(name)} # results go to results/{name}/",
        "seed: 1",
        *([f"batch_size: {_TRUST_BATCH} # simulations in a job"] if replicates else []),
        "",
        "datasets:",
        f"  {_inline(study_name(file.rpartition('.')[0] or file))}:",
        *(f"    {line}" for line in (*dataset, *_questions(matrix, given))),
        *(f"    {line}" for line in _trust(matrix, replicates)),
        "",
        "methods:",
        *(f"  {line}" for line in _methods(matrix, bremer)),
        "",
        "figures:",
        "  width: auto # or one-column, two-column, or millimetres",
        "  dpi: 200 # of the PNG files",
        "  apomorphies: [unambiguous] # also acctran and deltran",
    ]
    return "".join(f"{line}\n" for line in lines)

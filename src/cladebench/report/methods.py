"""The methods paragraph, and the works that it cites."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cladebench.core.overrides import MatrixSettings
from cladebench.core.words import counted, joined
from cladebench.engines.protocol import Described
from cladebench.engines.registry import engine_for

Values = Mapping[str, Any]

_REFERENCES = {
    "Holm 1979": "Holm S. 1979. A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6:65-70.",
    "King 2019": "King B. 2019. Which morphological characters are influential in a Bayesian "
    "phylogenetic analysis? Examples from the earliest osteichthyans. Biology Letters.",
    "Mölder et al. 2021": "Mölder F et al. 2021. Sustainable data analysis with Snakemake. "
    "F1000Research 10:33.",
    "Smith 2019": "Smith MR. 2019. Bayesian and parsimony approaches reconstruct informative trees "
    "from simulated morphological datasets. Biology Letters 15:20180632.",
    "Spielman & Wilke 2015": "Spielman SJ, Wilke CO. 2015. Pyvolve: a flexible Python module for "
    "simulating sequences along phylogenies. PLoS ONE 10:e0139047.",
}


def _listed(value: Any) -> str:
    """A setting as a phrase."""
    if isinstance(value, Mapping):
        parts = (
            f"{key} ({_listed(item)})" if isinstance(item, Mapping) else f"{key} {_listed(item)}"
            for key, item in value.items()
        )
        return ", ".join(parts)
    return f"[{', '.join(map(_listed, value))}]" if isinstance(value, list) else str(value)


def software(seed: int, releases: Sequence[str], versions: Values) -> str:
    """`releases` are those of cladebench that made the analyses, or that write this."""
    return (
        f"Analyses were run with cladebench {joined(releases)} (Python {versions['python']}, "
        f"Numba {versions['numba']}) under Snakemake {versions['snakemake']} (Mölder et al. 2021), "
        f"with seed {seed}."
    )


def dataset(name: str, settings: Values, count: int, versions: Values) -> str:
    """`settings` are those that the dataset was given."""
    matrices = counted(count, "matrix", "matrices")
    if "simulate" in settings:
        return (
            f"Dataset {name} has {matrices} simulated on the tree {_listed(settings['tree'])}, "
            f"with {_listed({'model': 'mk'} | settings['simulate'])}. pyvolve "
            f"{versions['pyvolve']} (Spielman & Wilke 2015) set up the substitution model and "
            "assigned characters to its rate categories, and cladebench drew the states along "
            "each branch."
        )
    changes = _listed(
        {key: settings[key] for key in MatrixSettings.model_fields if key in settings}
    )
    return (
        f"Dataset {name} has {matrices} read from {joined(settings['matrices'], 3)}"
        f"{f' (with {changes})' if changes else ''}."
    )


def inference(methods: Sequence[Described]) -> Iterator[str]:
    """What each engine says of its methods, and then any constraints."""
    engines = [engine_for(method.settings) for method in methods]
    for kind in dict.fromkeys(type(engine) for engine in engines):
        yield from kind.describe(
            [m for m, e in zip(methods, engines, strict=True) if type(e) is kind]
        )
    for method, engine in zip(methods, engines, strict=True):
        if given := engine.constraints.model_dump(mode="json", exclude_defaults=True):
            yield f"Method {method.name} was constrained: {_listed(given)}."


def scoring(whole: bool) -> str:
    """`whole`: whether each method is compared by the best of its whole series."""
    chosen = "threshold that is best for each, of GC on the strict consensus or of posterior "
    chosen += "probabilities from 50% up"
    if whole:
        chosen = "support and threshold that are best for each, among series that include the "
        chosen += "all-compatible consensus of any sampled or resampled trees"
    return (
        "Following Smith (2019), groups were collapsed at a series of support thresholds, and "
        "quartets and splits were counted as the same as in the true tree (s), different (d) or "
        "unresolved (r); similarity is 1 - (2d + r) / 2(s + d + r). Methods were compared at the "
        f"one {chosen}, by paired t-tests corrected over all pairs of methods (Holm 1979)."
    )


def hypotheses(sampled: bool) -> Iterator[str]:
    """`sampled`: whether any method is Bayesian."""
    yield "Following King (2019), each analysis was repeated under each hypothesis."
    if sampled:
        yield (
            "Each character's rate was fitted by maximum likelihood on sampled trees, and its "
            "influence is the difference between hypotheses in its mean log likelihood, with an "
            "interval from the effective sample sizes."
        )


def references(sentences: Sequence[str], methods: Sequence[Described]) -> list[str]:
    """The works that some sentences cite."""
    known = dict(_REFERENCES)
    for method in methods:
        known |= engine_for(method.settings).references
    text = " ".join(sentences).replace(" (2019)", " 2019")
    return [known[citation] for citation in sorted(known) if citation in text]

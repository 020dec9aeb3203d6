"""The methods paragraph, and the works that it cites."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cladebench.core.settings import ConstraintSettings
from cladebench.core.words import counted, joined, spoken
from cladebench.engines.protocol import Described
from cladebench.engines.registry import engine_for
from cladebench.report.datasets import fitted_model

Values = Mapping[str, Any]

_REFERENCES = {
    "Goloboff et al. 2018": "Goloboff PA, Torres A, Arias JS. 2018. Weighted parsimony outperforms "
    "other methods of phylogenetic inference under models appropriate for morphology. Cladistics "
    "34:407-437.",
    "Mulvey et al. 2025": "Mulvey LPA et al. 2025. Assessing the adequacy of morphological models "
    "using posterior predictive simulations. Systematic Biology 74:34-52.",
    "Smith 2020": "Smith MR. 2020. Information theoretic generalized Robinson-Foulds metrics for "
    "comparing phylogenetic trees. Bioinformatics 36:5007-5013.",
    "Holm 1979": "Holm S. 1979. A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6:65-70.",
    "King 2019": "King B. 2019. Which morphological characters are influential in a Bayesian "
    "phylogenetic analysis? Examples from the earliest osteichthyans. Biology Letters.",
    "Mölder et al. 2021": "Mölder F et al. 2021. Sustainable data analysis with Snakemake. "
    "F1000Research 10:33.",
    "Prager & Wilson 1988": "Prager EM, Wilson AC. 1988. Ancient origin of lactalbumin from "
    "lysozyme: analysis of DNA and amino acid sequences. Journal of Molecular Evolution "
    "27:326-335.",
    "Swofford & Maddison 1987": "Swofford DL, Maddison WP. 1987. Reconstructing ancestral "
    "character states under Wagner parsimony. Mathematical Biosciences 87:199-229.",
    "Templeton 1983": "Templeton AR. 1983. Phylogenetic inference from restriction endonuclease "
    "cleavage site maps with particular reference to the evolution of humans and the apes. "
    "Evolution 37:221-244.",
    "Smith 2019": "Smith MR. 2019. Bayesian and parsimony approaches reconstruct informative trees "
    "from simulated morphological datasets. Biology Letters 15:20180632.",
    "Spielman & Wilke 2015": "Spielman SJ, Wilke CO. 2015. Pyvolve: a flexible Python module for "
    "simulating sequences along phylogenies. PLoS ONE 10:e0139047.",
}


def software(seed: int, releases: Sequence[str], versions: Values) -> str:
    """`releases` are those of cladebench that made the analyses, or that write this."""
    return (
        f"Analyses were run with cladebench {joined(releases)} (Python {versions['python']}, "
        f"Numba {versions['numba']}) under Snakemake {versions['snakemake']} (Mölder et al. 2021), "
        f"with seed {seed}."
    )


def _constraints(settings: ConstraintSettings) -> str:
    """Constraints as a phrase."""
    parts = [
        f"{verb} a clade of {joined(map(spoken, clade), None)}"
        for verb, clades in (("requiring", settings.require), ("forbidding", settings.forbid))
        for clade in clades
    ]
    floating = joined(map(spoken, settings.floating), None)
    return ", and ".join(parts) + (f", with {floating} free to fall anywhere" if floating else "")


def groups(rules: Sequence[ConstraintSettings], taxa: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """The taxa of each named group that some constraints mention."""
    clades = (clade for rule in rules for clade in (*rule.require, *rule.forbid, rule.floating))
    for name in dict.fromkeys(name for clade in clades for name in clade if name in taxa):
        yield f"The group {name} comprises {joined(map(spoken, taxa[name]), None)}."


def inference(methods: Sequence[Described]) -> Iterator[str]:
    """What each engine says of its methods, and then any constraints."""
    engines = [engine_for(method.settings) for method in methods]
    for kind in dict.fromkeys(type(engine) for engine in engines):
        yield from kind.describe(
            [m for m, e in zip(methods, engines, strict=True) if type(e) is kind]
        )
    for method, engine in zip(methods, engines, strict=True):
        if given := _constraints(engine.constraints):
            yield f"The analysis {method.name} was constrained by {given}."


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
        "unresolved (r), and clustering information (Smith 2020) was divided likewise; "
        "similarity is 1 - (2d + r) / 2(s + d + r). Methods were compared at the "
        f"one {chosen}, by paired t-tests corrected over all pairs of methods (Holm 1979)."
    )


def diagnoses(
    searched: bool, sampled: bool, reduced: bool, focal: bool, ancestral: bool
) -> Iterator[str]:
    """On the trees of lone matrices. The arguments say which methods and tables there are."""
    if reduced:
        yield (
            "Unstable taxa were pruned from the trees, not from the matrix, to give a reduced "
            "consensus."
        )
    if searched:
        yield (
            "Apomorphies are called unambiguous if they occur in every reconstruction on every "
            "most parsimonious tree, and unique if no taxon outside the group has the state; "
            "ACCTRAN and DELTRAN (Swofford & Maddison 1987) were applied to one of those trees."
        )
    if sampled:
        yield (
            "The apomorphies of a Bayesian analysis were optimised by parsimony on the one fully "
            "resolved consensus of its sample."
        )
    if ancestral and sampled:
        yield (
            "The posterior probability of an ancestral state is its marginal probability under "
            "the sampled model, averaged over the sampled trees that have the clade."
        )
    if focal and searched:
        yield "Each other place for a focal taxon was costed by a search that forced it there."


def hypotheses(
    named: Mapping[str, ConstraintSettings], searched: bool, sampled: bool
) -> Iterator[str]:
    """`searched` and `sampled`: whether any method is parsimony, and whether any is Bayesian."""
    listed = "; ".join(f"{name}, {_constraints(each)}" for name, each in named.items())
    which = "each hypothesis" if len(named) > 1 else "a hypothesis"
    yield f"Following King (2019), each analysis was repeated under {which} ({listed})."
    if searched:
        yield (
            "Optimal trees were compared by two-sided Templeton (1983) and winning-sites (Prager & "
            "Wilson 1988) tests; both assume trees that were named in advance, which a best tree "
            "was not."
        )
    if sampled:
        yield (
            "Each character's rate was fitted by maximum likelihood on sampled trees, and its "
            "influence is the difference between hypotheses in its mean log likelihood, with an "
            "interval from the effective sample sizes."
        )


def trust(
    title: str, generators: Sequence[Values], replicates: int, light: bool, tested: bool
) -> Iterator[str]:
    """`generators` have their fitted settings. `tested`: whether there are hypotheses."""
    yield (
        f"To measure trust, {replicates} matrices were simulated by each of "
        f"{counted(len(generators), 'generator')}, with the taxa of {title} and, for each "
        "character, its states, ordering, weight, unscored cells and informativeness."
    )
    for each in generators:
        trees = "posterior samples" if each["trees"] == "bayes" else "most parsimonious trees"
        if each["contrast"] is not None:
            trees += f" with {each['contrast']:g} times their spread of inner branch lengths"
        yield f"The generator {each['generator']} used {trees}, and {fitted_model(each)}."
    yield (
        "Whatever was not given was fitted so that the simulated matrices had as much homoplasy, "
        "and as many unsupported branches, as the real one. Each generator's adequacy was tested "
        "on 99 more matrices (Mulvey et al. 2025)."
    )
    yield (
        f"The simulations were analysed as the real matrix was{', with shorter runs' * light}, and "
        "whether a clade was true was regressed logistically on every method's support for it. A "
        "clade's trust is the mean prediction of the generators, weighted by the p values of their "
        "adequacy."
    )
    if tested:
        yield (
            f"Under each hypothesis {replicates} more matrices were simulated, on the trees that "
            "it gave, by the generators in turn."
        )


def references(sentences: Sequence[str], methods: Sequence[Described]) -> list[str]:
    """The works that some sentences cite."""
    known = dict(_REFERENCES)
    for method in methods:
        known |= engine_for(method.settings).references
    text = re.sub(r" \((\d{4})\)", r" \1", " ".join(sentences))
    return [known[citation] for citation in sorted(known) if citation in text]

"""The methods paragraph, from a study's settings as plain values, and the works that it cites."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cladebench.report.words import counted, joined

Values = Mapping[str, Any]

REFERENCES = {
    "Bremer 1994": "Bremer K. 1994. Branch support and tree stability. Cladistics 10:295-304.",
    "Goloboff 1993": "Goloboff PA. 1993. Estimating character weights during tree search. "
    "Cladistics 9:83-91.",
    "Goloboff 1999": "Goloboff PA. 1999. Analyzing large data sets in reasonable times: solutions "
    "for composite optima. Cladistics 15:415-428.",
    "Goloboff et al. 2003": "Goloboff PA, Farris JS, Källersjö M, Oxelman B, Ramírez MJ, "
    "Szumik CA. 2003. Improvements to resampling measures of group support. Cladistics 19:324-332.",
    "Goloboff et al. 2008": "Goloboff PA, Farris JS, Nixon KC. 2008. TNT, a free program for "
    "phylogenetic analysis. Cladistics 24:774-786.",
    "King 2019": "King B. 2019. Which morphological characters are influential in a Bayesian "
    "phylogenetic analysis? Examples from the earliest osteichthyans. Biology Letters.",
    "Lewis 2001": "Lewis PO. 2001. A likelihood approach to estimating phylogeny from discrete "
    "morphological character data. Systematic Biology 50:913-925.",
    "Mölder et al. 2021": "Mölder F et al. 2021. Sustainable data analysis with Snakemake. "
    "F1000Research 10:33.",
    "Nixon 1999": "Nixon KC. 1999. The parsimony ratchet, a new method for rapid parsimony "
    "analysis. Cladistics 15:407-414.",
    "Ronquist et al. 2012": "Ronquist F et al. 2012. MrBayes 3.2: efficient Bayesian phylogenetic "
    "inference and model choice across a large model space. Systematic Biology 61:539-542.",
    "Smith 2019": "Smith MR. 2019. Bayesian and parsimony approaches reconstruct informative trees "
    "from simulated morphological datasets. Biology Letters 15:20180632.",
    "Spielman & Wilke 2015": "Spielman SJ, Wilke CO. 2015. Pyvolve: a flexible Python module for "
    "simulating sequences along phylogenies. PLoS ONE 10:e0139047.",
}
_RESAMPLING = {
    "symmetric": "symmetric resampling (p = 0.33)",
    "jackknife": "jackknifing (p = 0.36)",
    "bootstrap": "bootstrapping",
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


def _dataset(name: str, settings: Values, count: int, versions: Values) -> str:
    matrices = counted(count, "matrix", "matrices")
    if "simulate" in settings:
        return (
            f"Dataset {name} has {matrices} simulated with pyvolve {versions['pyvolve']} (Spielman "
            f"& Wilke 2015) on the tree {_listed(settings['tree'])}, with "
            f"{_listed({'model': 'mk'} | settings['simulate'])}."
        )
    keys = ("unordered", "ordered", "include", "exclude", "weights", "restore", "delete")
    changes = _listed({key: settings[key] for key in keys if key in settings})
    return (
        f"Dataset {name} has {matrices} read from {joined(settings['matrices'], 3)}"
        f"{f' (with {changes})' if changes else ''}; inapplicable cells count as missing."
    )


def _parsimony(names: Sequence[str], group: Sequence[Values]) -> Iterator[str]:
    first = group[0]
    ks = [f"{each['concavity']:g}" for each in group if each["concavity"]]
    weightings = ["equal weights"] * (len(ks) < len(group))
    weightings += [f"implied weights (Goloboff 1993) with k = {joined(ks, 99)}"] * bool(ks)
    how = f"TNT (Goloboff et al. 2008; xmult = {first['xmult']})"
    if first["engine"] == "native":
        how = (
            "random addition, TBR, the ratchet (Nixon 1999), and drift, sectorial search and "
            "fusing (Goloboff 1999), aiming at "
            f"{counted(first['hits'], 'independent hit')} of the best score"
        )
    yield (
        f"Parsimony ({joined(names, 99)}) used {' and '.join(weightings)}, searching by {how}. "
        "Branches of minimum length zero were collapsed before taking the strict consensus."
    )
    if kinds := [_RESAMPLING[kind] for kind in first["support"] if kind in _RESAMPLING]:
        yield (
            f"Frequencies and GC (Goloboff et al. 2003) came from "
            f"{counted(first['replicates'], 'replicate')} of {joined(kinds)}, each with "
            f"{counted(first['additions'], 'random addition')} and TBR."
        )
    if "bremer" in first["support"]:
        yield "Bremer support (Bremer 1994) came from searches that forbid each group."


def _bayes(name: str, settings: Values, program: str) -> str:
    native = settings["engine"] == "native"
    length = settings["sweeps" if native else "generations"]
    targets = (
        f"ASDSF ≤ {settings['asdsf']:g}, ESS ≥ {settings['ess']:g}, PSRF ≤ {settings['psrf']:g}"
    )
    until = f"were extended until they converged ({targets}) or reached their cap"
    if length:
        unit = "sweeps" if native else "generations"
        until = f"lasted {length:,} {unit} and were checked for convergence ({targets})"
    rates = "four gamma rate categories" if settings["rates"] == "gamma" else "equal rates"
    sampler = "cladebench's sampler" if native else f"{program} (Ronquist et al. 2012)"
    return (
        f"Bayesian analysis ({name}) used {sampler} and the Mk model (Lewis 2001) with {rates}, "
        f"{settings['priors']} priors, {settings['states']} states and coding {settings['coding']} "
        f"({settings['correction']} correction); {settings['runs']} runs of "
        f"{counted(settings['chains'], 'chain')} {until}, with {settings['burnin']:.0%} burn-in."
    )


def _methods(methods: Mapping[str, Values], programs: Mapping[str, str]) -> Iterator[str]:
    alike: dict[str, list[str]] = {}
    for name, settings in methods.items():
        if settings["type"] == "parsimony":
            alike.setdefault(repr({**settings, "concavity": None}), []).append(name)
    for names in alike.values():
        yield from _parsimony(names, [methods[name] for name in names])
    for name, settings in methods.items():
        if settings["type"] == "bayes":
            yield _bayes(name, settings, programs[name])
        elif settings["type"] == "consensus":
            parts = joined(settings["of"], 99)
            yield f"Method {name} keeps the groups that {parts} share, each with its least support."
        elif settings["type"] == "command":
            yield f"Method {name} ran: {' '.join(settings['command'])}."
        if given := {key: value for key, value in settings.get("constraints", {}).items() if value}:
            yield f"Method {name} was constrained: {_listed(given)}."


def paragraph(
    seed: int,
    datasets: Mapping[str, tuple[Values, int]],
    methods: Mapping[str, Values],
    programs: Mapping[str, str],
    versions: Values,
) -> tuple[list[str], list[str]]:
    """The sentences and their references.

    datasets: the settings that each was given, and its number of matrices.
    methods: every setting of each. programs: by method, what ran it.
    """
    sentences = [
        f"Analyses were run with cladebench {versions['cladebench']} (Python {versions['python']}, "
        f"Numba {versions['numba']}) under Snakemake {versions['snakemake']} (Mölder et al. 2021), "
        f"with seed {seed}."
    ]
    sentences += [_dataset(name, *given, versions) for name, given in datasets.items()]
    sentences += _methods(methods, programs)
    if any("tree" in settings for settings, _ in datasets.values()):
        sentences.append(
            "Following Smith (2019), groups were collapsed at a series of support thresholds, and "
            "quartets and splits were counted as the same as in the true tree (s), different (d) "
            "or unresolved (r); similarity is 1 - (2d + r) / 2(s + d + r). Methods were compared "
            "at the one threshold that is best for each, by paired t-tests with Holm's correction."
        )
    if any("hypotheses" in settings for settings, _ in datasets.values()):
        sentences.append("Following King (2019), each analysis was repeated under each hypothesis.")
        if any(settings["type"] == "bayes" for settings in methods.values()):
            sentences.append(
                "Each character's rate was fitted by maximum likelihood on sampled trees, and its "
                "influence is the difference between hypotheses in its mean log likelihood, with "
                "an interval from the effective sample sizes."
            )
    text = " ".join(sentences).replace(" (2019)", " 2019")
    return sentences, [reference for key, reference in REFERENCES.items() if key in text]

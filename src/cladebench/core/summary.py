"""What is recorded of an analysis besides its trees: the contents of `summary.json`."""

from collections.abc import Iterator, Mapping
from textwrap import shorten
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from cladebench.core.names import listing

_LONGEST_LIST = 200  # letters of a list of characters in a message
_PRINTED = 1e-4  # more than the rounding in a score that a program prints

OrderedFit = Literal["whole", "columns"]


class Summary(BaseModel):
    """What any engine can say. `engines.infer` adds the fields from `cpu_seconds` on."""

    model_config = ConfigDict(
        extra="allow", frozen=True, use_attribute_docstrings=True, defer_build=True
    )

    program: str = "cladebench"
    """The program that did the work."""
    trees: int | None = None
    """How many trees the strict consensus was made from."""
    unlabelled_groups: int = 0
    """Groups to which an outside program gave no support."""
    cpu_seconds: float = 0
    seed: int = 0
    settings: dict[str, Any] = {}
    """The method's settings, with the unset choices made."""
    notes: list[str] = []
    """What was noticed in reading the matrix."""
    unscored_taxa: list[str] = []
    versions: dict[str, str] = {}
    outgroup: str | None = None
    """The taxon on which the stored trees are written."""
    whole_outgroup: list[str] = []
    """That taxon, and any others on which the tree is drawn."""

    def values(self) -> dict[str, Any]:
        """The fields that were set, as plain JSON values."""
        return self.model_dump(mode="json", exclude_unset=True)

    @property
    def unconverged(self) -> bool:
        return False

    def cautions(self) -> Iterator[str]:
        """Reasons not to rely on the analysis."""
        yield from ()

    def remarks(self) -> Iterator[str]:
        """What else a user should know of it."""
        if self.unscored_taxa:
            yield f"wholly unscored, and so free to go anywhere: {listing(self.unscored_taxa)}"
        if self.unlabelled_groups:
            yield f"{self.unlabelled_groups} groups had no label, and count as unsupported"

    def warnings(self) -> list[str]:
        """The cautions, and then the remarks."""
        return [*self.cautions(), *self.remarks()]

    def headline(self) -> str:
        """The outcome, for a terminal."""
        return f"Trees: {self.trees}."

    def row(self) -> dict[str, Any]:
        """Its cells in `analyses.tsv`."""
        version = self.versions.get("cladebench")
        return {"trees": self.trees, "program": self.program, "release": version}


class SearchSummary(Summary):
    """Of a search for the most parsimonious trees. Lengths and indices are the first tree's."""

    score: float
    """Weighted steps or, under implied weights, the weighted sum of e / (e + k)."""
    length: float
    """Weighted steps."""
    consistency_index: float | None
    retention_index: float | None
    all_trees_kept: bool
    """Whether `trees` counts every optimal tree."""
    refuted_groups: int = 0
    """Groups that left the consensus when the checks of its changes met trees without them."""
    hits: int | None = None
    """How many attempts reached the best score unaided."""
    attempts: int | None = None
    ordered_fit: OrderedFit | None = None
    """Whether TNT's scores took an ordered character's fit whole, as ours do, or summed it over
    the character's binary columns. Unset if its trees could not tell the two apart."""
    step_matrices: int = 0
    """How many of the characters that counted have one."""
    program_score: float | None = None
    """Under extended weights, the best score as TNT printed it. `score` is our own."""

    def cautions(self) -> Iterator[str]:
        if self.hits is not None and self.hits < self.settings["hits"]:
            yield (
                f"only {self.hits} of {self.attempts} attempts reached the best score "
                "unaided, so a better tree may exist; raise hits for a longer search"
            )
        if self.retention_index is None:
            yield "no character is informative, so every tree is as good as any other"

    def remarks(self) -> Iterator[str]:
        if not self.all_trees_kept:
            yield (
                f"there are more optimal trees than the {self.trees} kept; each group of the "
                "consensus, each synapomorphy and each range of steps was checked by searches for "
                "an optimal tree that contradicts it"
            )
        if self.program_score is not None and abs(self.program_score - self.score) > _PRINTED:
            yield (
                f"TNT's total under extended weights is {self.program_score:g}; the score given "
                "here is that of its trees by the formula of Goloboff (2014)"
            )
        if self.ordered_fit == "columns":
            yield (
                "TNT weighted each step of an ordered character as a character of its own. The "
                "best score and Bremer supports are TNT's; the tables of trees and characters, "
                "like the native engine, take each character whole"
            )
        yield from super().remarks()

    def headline(self) -> str:
        return f"Best score: {self.score:.10g}. Trees: {self.trees}."

    def row(self) -> dict[str, Any]:
        own: dict[str, Any] = {"score": self.score, "all_trees_kept": self.all_trees_kept}
        own["hits"] = self.hits
        own |= {"gaps": self.settings.get("gaps") or "missing", "step_matrices": self.step_matrices}
        return super().row() | own | {"steps": self.length}


class Diagnostics(BaseModel):
    """Whether independent runs agree. `ess` and `psrf` are by parameter."""

    converged: bool
    asdsf: float
    """The average standard deviation of split frequencies between runs."""
    max_sdsf: float
    ess: dict[str, float]
    """Effective sample sizes, summed over runs."""
    psrf: dict[str, float]
    """Potential scale reduction factors."""
    samples: int
    """Trees after burn-in, in all runs."""

    @property
    def least_ess(self) -> float:
        return min(self.ess.values())

    @property
    def greatest_psrf(self) -> float:
        return max(self.psrf.values())


class SampleSummary(Summary, Diagnostics):
    """Of a sample from the posterior."""

    sweeps: int | None = None
    """The length of each run of the native sampler."""
    generations: int | None = None
    """The length of each run of MrBayes."""
    characters_used: int
    dropped_by_coding: str
    """The characters that could not have been collected, like `1-5 9`."""

    @property
    def unconverged(self) -> bool:
        return not self.converged

    def cautions(self) -> Iterator[str]:
        if not self.converged:
            yield (
                f"NOT CONVERGED: ASDSF {self.asdsf:.4f}, least ESS {self.least_ess:.0f}, "
                f"greatest PSRF {self.greatest_psrf:.3f}"
            )
        if not self.characters_used:
            yield "no character could be used, so this is a sample of the prior"

    def remarks(self) -> Iterator[str]:
        yield from super().remarks()
        if reason := (self.model_extra or {}).get("coding_reason"):
            yield reason
        if self.dropped_by_coding:
            more = " ... (see summary.json)"
            dropped = shorten(self.dropped_by_coding, _LONGEST_LIST, placeholder=more)
            yield f"left out as not {self.settings['coding']}: characters {dropped}"

    def headline(self) -> str:
        return (
            f"{'Converged' if self.converged else 'NOT CONVERGED'}: ASDSF {self.asdsf:.4f}, "
            f"least ESS {self.least_ess:.0f}. Trees: {self.samples}."
        )

    def row(self) -> dict[str, Any]:
        return super().row() | {
            "converged": self.converged,
            "asdsf": self.asdsf,
            "least_ess": self.least_ess,
            "greatest_psrf": self.greatest_psrf,
            "length": self.sweeps or self.generations,
            "sweeps": self.sweeps,
            "generations": self.generations,
            "coding": self.settings["coding"],
            "correction": self.settings["correction"],
        }


def summary_from(values: Mapping[str, Any]) -> Summary:
    """The reverse of `Summary.values`."""
    if "score" in values:
        return SearchSummary(**values)
    return SampleSummary(**values) if "converged" in values else Summary(**values)

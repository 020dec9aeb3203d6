"""The settings of a dataset's `trust`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cladebench.core.settings import Settings
from cladebench.simulate.settings import EvolutionSettings

TreeSource = Literal["bayes", "parsimony"]
GeneratorName = Annotated[str, Field(pattern=r"^\w[\w .-]*$", max_length=50)]


class GeneratorSettings(EvolutionSettings):
    """One way to simulate matrices like the real one. What is left unset is fitted to it."""

    trees: TreeSource
    """Whose trees to simulate on: the posterior samples of the Bayesian methods, or the optimal
    trees of the parsimony methods."""
    contrast: float | None = Field(default=None, ge=0, le=100)
    """How uneven their inner branches are made: 0 for equal, 1 as estimated, and more to shrink
    the short ones to nothing. Unset: fitted."""

    @model_validator(mode="after")
    def _has_any_states(self) -> Self:
        if self.model == "hky":
            raise ValueError("model: hky cannot copy the states of a real matrix")
        self.refuse_unless(self.model != "homoplasy", "a model with branch lengths", "contrast")
        return self


USUAL_GENERATORS = {
    "mk": {"model": "mk", "trees": "bayes"},
    "correlated": {"model": "correlated", "trees": "bayes"},
    "skewed": {"model": "skewed", "trees": "parsimony"},
    "homoplasy": {"model": "homoplasy", "trees": "parsimony"},
}


class TrustSettings(Settings):
    """Simulate matrices like this one, to learn how far its trees can be trusted."""

    replicates: int = Field(default=20, ge=2, le=10_000)
    """Simulations for each generator, and for each hypothesis."""
    generators: dict[GeneratorName, GeneratorSettings] = Field(
        default_factory=lambda: {
            name: GeneratorSettings.model_validate(each) for name, each in USUAL_GENERATORS.items()
        },
        min_length=1,
    )
    """By name. Unset: `mk` and `correlated` on Bayesian trees, and `skewed` and `homoplasy` on
    parsimony trees."""
    effort: Literal["light", "full"] = "light"
    """Whether the simulations get [shorter analyses](methods.md#trust) than the real matrix."""

"""A method that runs no engine, but keeps what several other methods share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from cladebench.core.analysis import Analysis
from cladebench.core.consensus import shared_consensus
from cladebench.core.settings import Names
from cladebench.core.summary import Summary
from cladebench.core.support import Support
from cladebench.core.words import joined
from cladebench.engines.protocol import Engine, MethodSettings


class ConsensusSettings(MethodSettings):
    """The splits that several methods share, each with its least support."""

    type: Literal["consensus"] = "consensus"
    of: Names = Field(min_length=2)
    """The parsimony methods to combine."""


def shared_supports(parts: Sequence[Engine]) -> list[Support]:
    """The supports that all of some engines give on one scale."""
    first, *others = (part.supports() for part in parts)
    return [support for support in first if all(support in each for each in others)]


def combine(
    settings: ConsensusSettings, parts: Sequence[Analysis], supports: Sequence[Support]
) -> Analysis:
    """The splits that all the analyses have, with the least of each of some supports."""
    consensus = shared_consensus([part.consensus for part in parts])
    wanted = [support.source for support in supports]
    kept = {name: values for name, values in consensus.supports.items() if name in wanted}
    compatible = {
        support.name: shared_consensus([part.consensus_for(support) for part in parts])
        for support in supports
        if support.own_consensus
    }
    facts = Summary(settings=settings.model_dump(mode="json"))
    return Analysis(replace(consensus, supports=kept), facts, compatible=compatible)


def describe(name: str, settings: ConsensusSettings) -> str:
    """Its sentence in a methods paragraph."""
    parts = joined(settings.of, None)
    return f"Method {name} keeps the groups that {parts} share, each with its least support."

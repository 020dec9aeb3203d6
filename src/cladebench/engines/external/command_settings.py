"""The settings of a method that runs a user's own program."""

import shlex
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cladebench.core.settings import Coding
from cladebench.core.support import Scale, Support
from cladebench.engines.protocol import MethodSettings


def _words(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else value


class CommandSettings(MethodSettings):
    """A user's own program. It runs in an empty folder, without a shell."""

    type: Literal["command"] = "command"
    command: Annotated[tuple[str, ...], BeforeValidator(_words), Field(min_length=1)]
    """The program and its arguments.
    `{matrix}`, `{tree}`, `{seed}` and `{threads}` are filled in. The program, and any argument
    that names a script or starts with `./` or `../`, is found like any file of the study."""
    format: Literal["nexus", "phylip", "tnt"] = "nexus"
    """The format in which the program wants the matrix."""
    characters: Coding = "all"
    """The characters to give it. States are numbered from 0, and weights become copies."""
    tree: str = "tree.nwk"
    """The file in which the program leaves its tree. Several trees give their strict consensus."""
    support: str | None = Field(default=None, pattern=r"^[A-Za-z][A-Za-z0-9-]*$")
    """A name for the supports that the tree has as node labels. Unset: it has none."""
    support_scale: float = Field(default=1, gt=0)
    """What to multiply the labels by to get percentages."""
    time_limit: float = Field(default=86_400, gt=0)
    """Seconds after which the program is stopped and the job fails."""

    @model_validator(mode="after")
    def _support_is_its_own(self) -> Self:
        name = self.support or ""
        if name == "split" or Support.named(name).scale != Scale.FREQUENCY:
            raise ValueError(f"support: {self.support} is a reserved name; choose another")
        return self

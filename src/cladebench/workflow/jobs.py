"""A job: one stage with its request and inputs, and the key that names its result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from pydantic import BaseModel

from cladebench.core.files import file_digest
from cladebench.engines.protocol import Engine
from cladebench.engines.registry import plugin_files
from cladebench.workflow.store import key_of

# By rule. Raise one when, and only when, its older results are wrong or mean something else: not
# for an edit or a speed-up. Those of the two rules that infer cover only the files that are written
# from an analysis; each engine has a `results_version` for the analysis itself.
RESULTS_VERSIONS = {
    "prepare_matrices": 1,
    "infer_trees": 1,
    "infer_under_hypothesis": 1,
    "combine_methods": 1,
    "score_trees": 2,
    "tabulate_scores": 1,
    "compare_methods": 1,
    "diagnose_trees": 1,
    "place_focal_taxa": 1,
    "cost_hypotheses": 1,
    "weigh_characters": 1,
    "check_prior": 1,
    "map_characters": 1,
    "fit_generator": 1,
    "imitate_matrix": 1,
    "measure_power": 1,
    "calibrate_clades": 1,
    "draw_figures": 1,
    "write_report": 1,
}


@dataclass(eq=False)
class Job:
    """One run of a rule.

    Attributes
    ----------
    place
        What its result is called in the store.
    inputs, files
        By the name of an input: the jobs whose results it reads, or the user's files.
    shown_in
        The folder, within the study's, in which users find its files.
    shows
        The files or folders there that it makes, as paths within the study's folder.
    engine
        The one that it runs, if any.
    environment
        A conda environment that provides the engine's program.
    threads
        How many it can keep busy.
    repeats
        How many analyses it makes for each input matrix.
    """

    rule: str
    place: str
    request: BaseModel
    inputs: Mapping[str, Sequence[Job]] = field(default_factory=dict)
    files: Mapping[str, Sequence[str]] = field(default_factory=dict)
    shown_in: str = ""
    shows: Sequence[str] = ()
    engine: Engine | None = None
    environment: Path | None = None
    threads: int = 1
    repeats: int = 1

    def upstream(self) -> Iterator[Job]:
        for jobs in self.inputs.values():
            yield from jobs

    @cached_property
    def contents(self) -> dict[str, str]:
        """The digest of each file and program that must not change while it waits and runs."""
        paths: list[str | Path] = [path for paths in self.files.values() for path in paths]
        if self.engine:
            paths += [self.environment] if self.environment else self.engine.programs()
            paths += plugin_files(self.engine)
        return {str(path): _digest(path) for path in paths}

    @cached_property
    def key(self) -> str:
        """A hash of all that decides its result."""
        versions = [RESULTS_VERSIONS[self.rule]]
        contents = list(self.contents.values())
        if self.engine:
            versions.append(self.engine.results_version)
            contents += map(_digest, self.engine.data_files())
        inputs = [job.key for job in self.upstream()]
        return key_of(versions, self.request.model_dump_json(), contents, inputs)


def _digest(path: str | Path) -> str:
    """Many jobs share a file. It is read again if it has been written to."""
    status = Path(path).stat()
    return _digest_at(Path(path).absolute(), status.st_ino, status.st_ctime_ns)


@cache
def _digest_at(path: Path, *state: int) -> str:
    return file_digest(path)

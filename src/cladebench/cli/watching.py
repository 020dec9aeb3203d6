"""Following Snakemake's output: one progress display on the terminal, and the rest in a log."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from cladebench.workflow.names import RESULTS_ARE_IN

_END = "\0the end of Snakemake's output\n"
_LAST_LINES = 25  # to show of a failure that has no message of ours
_TOTAL = re.compile(r"total +(\d+)$")
_DONE = re.compile(r"(\d+) of (\d+) steps \(")
_FAILED_LOG = re.compile(r" +log: (.+?\.log)(?:,| \(check log file)")


class Watcher:
    """Reads Snakemake's lines, and those that its jobs print.

    Attributes
    ----------
    root
        The study's folder of results, once the workflow has said.
    ran
        Whether Snakemake set out to run the jobs, and did not just describe them.
    """

    def __init__(self, terminal: TextIO, verbose: bool) -> None:
        self.terminal, self.verbose = terminal, verbose
        self.lines: list[str] = []
        self.root: Path | None = None
        self.ran = False
        self._bar: tqdm | None = None
        self._logged = 0

    @property
    def log(self) -> Path | None:
        return self.root / "logs" / "snakemake.log" if self.root and self.ran else None

    @property
    def locked(self) -> bool:
        return any(line.startswith("LockException") for line in self.lines)

    def _show_progress(self, line: str) -> None:
        if (total := _TOTAL.match(line)) and not self._bar:
            hidden = self.verbose or not self.terminal.isatty()
            form = "{desc}: {percentage:3.0f}%|{bar}| {n_fmt} of {total_fmt} jobs, {elapsed}"
            self._bar = tqdm(
                desc="Running",
                total=int(total[1]),
                file=self.terminal,
                disable=hidden,
                bar_format=form,
            )
        elif (done := _DONE.match(line)) and self._bar:
            self._bar.update(int(done[1]) - self._bar.n)

    def _write_log(self) -> None:
        if self.log:
            with suppress(OSError):  # a full disk has a message of its own
                self.log.parent.mkdir(parents=True, exist_ok=True)
                with self.log.open("a" if self._logged else "w", encoding="utf-8") as file:
                    file.writelines(self.lines[self._logged :])
                self._logged = len(self.lines)

    def take(self, line: str) -> None:
        self.lines.append(line)
        if line.startswith(RESULTS_ARE_IN):
            self.root = Path(line.removeprefix(RESULTS_ARE_IN).rstrip("\n"))
        self.ran |= line.startswith(("Job stats:", "Nothing to be done"))
        if self.verbose or line.startswith("Note: "):
            tqdm.write(line, self.terminal, end="")
        self._show_progress(line)
        self._write_log()

    def close(self) -> None:
        if self._bar:
            self._bar.close()

    def unshown(self) -> str:
        """The output that has not been on the terminal."""
        shown = ("Note: ", RESULTS_ARE_IN)
        return "" if self.verbose else "".join(x for x in self.lines if not x.startswith(shown))

    def failure(self) -> str:
        """Our own messages. A job on a cluster leaves its in its log."""
        said = [line.rstrip() for line in self.lines if line.startswith(("Error: ", "Log: "))]
        for path in () if said else dict.fromkeys(_FAILED_LOG.findall("".join(self.lines))):
            with suppress(OSError):
                errors = re.findall(r"^Error: .*", Path(path).read_text("utf-8"), re.MULTILINE)
                said += [*errors, f"Log: {path}"] if errors else []
        if not said:
            said = ["Error: Snakemake failed.", *self.unshown().splitlines()[-_LAST_LINES:]]
        return "\n".join([*said, f"Snakemake's log: {self.log}"] if self._logged else said)


@contextmanager
def watched(verbose: bool) -> Iterator[Watcher]:
    """Give a watcher all that this process and its children write to standard error meanwhile."""
    sys.stderr.flush()
    with os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace") as terminal:
        watcher = Watcher(terminal, verbose)
        source, sink = os.pipe()
        os.dup2(sink, 2)
        os.close(sink)

        def follow() -> None:
            with os.fdopen(source, encoding="utf-8", errors="replace") as lines:
                for line in lines:
                    if line.endswith(_END):
                        return
                    watcher.take(line)

        follower = threading.Thread(target=follow, daemon=True)
        follower.start()
        try:
            yield watcher
        finally:
            sys.stderr.flush()
            os.write(2, _END.encode())
            follower.join()
            os.dup2(terminal.fileno(), 2)
            watcher.close()

"""Kill a study at 20 random moments, and compare its tables with an undisturbed run's.

Whenever the study finishes between kills, it is checked and started again from nothing.
"""

import os
import random
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from benchmarks.common import CLADEBENCH, ROOT

RUN = [CLADEBENCH, "run", ROOT / "validation/small-study.yaml", "--cores=2"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
KILLS = 20


def finish(folder):
    subprocess.run(RUN, cwd=folder, check=True, **QUIET)
    tables = {path.name: path.read_bytes() for path in folder.glob("results/small/tables/*")}
    assert (folder / "results/small/report.html").read_text().endswith("</html>")
    shutil.rmtree(folder / "results")
    return tables


def main(folder):
    expected, rng, kills, rounds = finish(folder), random.Random(1), 0, 1
    while kills < KILLS:
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(RUN, cwd=folder, start_new_session=True, **options) as run:
            try:
                assert run.wait(rng.uniform(1, 10)) == 0, run.stderr.read()
            except subprocess.TimeoutExpired:
                os.killpg(run.pid, signal.SIGKILL)
        if run.returncode:
            kills += 1
            subprocess.run([*RUN, "--unlock"], cwd=folder, check=True, **QUIET)
        else:
            assert finish(folder) == expected
            rounds += 1
    assert finish(folder) == expected
    print(f"{kills} kills in {rounds} runs of the study: all {len(expected)} tables are the same.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))

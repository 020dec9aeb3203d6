"""What the benchmarks and validations share. Run each as a module, from the repository's root."""

import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = Path(os.environ.get("CLADEBENCH_REFERENCE", ROOT.parent / "shared" / "reference"))
CLADEBENCH = Path(sys.executable).with_name("cladebench")


def reference(name):
    """A file of other people's data, which the repository does not hold."""
    if not REFERENCE.is_dir():
        print("Skipped: set CLADEBENCH_REFERENCE to the folder of reference data.")
        sys.exit(0)
    return REFERENCE / name


def published(number):
    return reference(f"congreve-lamsdell/matrices/{number:03d}.nex")


def cpu_time(function, *args, **kwargs):
    """A call's result, and the CPU seconds that it took in this process."""
    start = time.process_time()
    result = function(*args, **kwargs)
    return result, time.process_time() - start


def process_cost(*words, cwd=None):
    """The CPU seconds of a program and its children, and the peak megabytes of the largest.

    GNU time starts it, because a child of this process would count our memory as its own.
    """
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    timed = ["time", "--format=\\n%U %S %M", *map(str, words)]
    *_, user, system, kilobytes = subprocess.run(timed, cwd=cwd, check=True, **quiet).stderr.split()
    return float(user) + float(system), int(kilobytes) // 1024


def in_r(script, *arguments):
    """The numbers that one of the R scripts here prints."""
    words = ["Rscript", ROOT / "benchmarks" / script, *map(str, arguments)]
    return list(map(float, subprocess.run(words, capture_output=True, check=True).stdout.split()))


def show(*cells):
    """Print a row of a Markdown table."""
    texts = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)

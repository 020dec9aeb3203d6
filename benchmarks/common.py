"""What the benchmarks and validations share."""

import os
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = Path(os.environ.get("CLADEBENCH_REFERENCE", ROOT.parent / "shared" / "reference"))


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


def show(*cells):
    """Print a row of a Markdown table."""
    texts = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)

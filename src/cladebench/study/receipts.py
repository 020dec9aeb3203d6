"""A receipt beside each finished job's log says what the job was asked to do.

Snakemake keeps such a record too, but takes old results as current if that is lost, as it is when
`results/` is copied without `.snakemake/`.
"""

import hashlib
from pathlib import Path

SUFFIX = ".job"


def receipt(stage: str, job: str) -> str:
    """For a stage and a job's JSON."""
    return hashlib.sha256(f"{stage} {job}".encode()).hexdigest()


def receipts(root: str) -> set[str]:
    """Those of all the finished jobs of a study."""
    return {path.read_text("utf-8") for path in Path(root, "logs").rglob(f"*.log{SUFFIX}")}

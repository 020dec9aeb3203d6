"""What a study's folder holds besides the results of its last run."""

from pathlib import Path

from cladebench.core.errors import InputError
from cladebench.workflow.current import SET_ASIDE, shown_receipts
from cladebench.workflow.store import STORE, all_results


def superseded(root: Path) -> list[Path]:
    """Earlier and unfinished results, files that were set aside, and what engines left behind."""
    receipts = {receipt.place: receipt for receipt in shown_receipts(root).values()}
    if "report" not in receipts:
        raise InputError(
            f"{root} has no finished run of this release, so any result there may still be needed. "
            "Run the study first"
        )
    current = {root / STORE / place / receipt.name for place, receipt in receipts.items()}
    engines = root / "logs" / "engines"
    earlier_runs = [path for path in engines.rglob("*~[0-9]*") if path.is_dir()]
    return [
        *sorted(folder for folder in all_results(root) if folder not in current),
        *sorted((root / SET_ASIDE).glob("*")),
        *sorted([*earlier_runs, *engines.rglob("checkpoint-*.npz")]),
    ]


def size_of(path: Path) -> int:
    """The bytes in a file, or in all the files within a folder."""
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(file.lstat().st_size for file in files if not file.is_dir())

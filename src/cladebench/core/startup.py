"""Settings for the processes that are ours alone: the commands, Snakemake and its jobs."""

import atexit
import gc


def spare_the_collector() -> None:
    """Importing and compiling make millions of objects that last. Searching those for garbage, as
    they are made and again on leaving, would take over a third of a short job's time."""
    gc.set_threshold(100_000, 2, 2)
    atexit.register(gc.freeze)

"""Does `effort: light` give the advice of `effort: full`? Both analyse the same simulations."""

import subprocess
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.common import published, reference

ADVICE = ["method", "support", "threshold_low", "threshold_high", "similarity", "could_be_best"]


def cladebench(*words, folder):
    subprocess.run(["cladebench", *map(str, words)], cwd=folder, check=True, capture_output=True)


for matrix in (published(81), published(82), reference("inapplicable/Vinther2008.nex")):
    with tempfile.TemporaryDirectory() as temporary:
        words = matrix, "--out=s", "--replicates=10", "--estimate"
        cladebench("trust", *words, folder=temporary)
        folder, trust = Path(temporary, "s"), []
        study, tables = (folder / "study.yaml").read_text(), folder / "results/s/tables"
        for effort in ("light", "full"):
            (folder / "study.yaml").write_text(study.replace("effort: light", f"effort: {effort}"))
            cladebench("run", folder=folder)
            overall = pd.read_table(tables / "overall.tsv").query("unit == 'quartets'")
            print(matrix.stem, effort, overall[ADVICE].to_string(index=False), sep="\n")
            trust.append(pd.read_table(tables / matrix.stem / "trust.tsv").trust)
        change = (trust[0] - trust[1]).abs()
        print(f"Trust differs by {change.mean():.1f} points, and at most {change.max():.1f}")

"""Is trust right? Matrices whose true trees are known are treated as a user's own.

    uv run python validation/trust.py SET FIRST LAST FOLDER [REPLICATES]

SET is cl, trevosim or missing. Each matrix's clades are kept in FOLDER, so that several processes
can share the work, and the tables are of all that it holds for the set.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from cladebench import api
from cladebench.compare.scores import Splits
from cladebench.compare.statistics import clustered_share
from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.core.source import WORKFLOW
from cladebench.core.tree import Tree
from cladebench.engines.infer import infer
from cladebench.engines.protocol import Engine, Task
from cladebench.engines.registry import engine_from
from cladebench.trust.adequacy import UNLIKE, Adequacy
from cladebench.trust.calibration import Calibration, Trust, calibrated_support
from cladebench.trust.generator import Generator
from cladebench.trust.settings import TrustSettings

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from common import reference

BANDS = [0, 40, 60, 80, 95, 100]
SOURCES = {"bayes": ["bayes"], "parsimony": ["equal", "implied"]}


def known(kind: str, number: int) -> tuple[Matrix, Tree]:
    """A matrix of one of the sets, and its true tree."""
    if kind == "missing":
        tree = api.read_tree(WORKFLOW / "data/trees/trilobites.nwk")
        given = {"characters": 100, "rate": 0.1, "gamma_shape": 2, "states": {2: 3, 3: 1}}
        settings = api.SimulationSettings(**given, keep="variable", missing={"share": 0.4})
        return api.simulate_matrix(tree, settings, seed=number), tree
    names = f"trevosim/TREvoSim_{number:03d}.nex", f"trevosim/TREvoSim_tree_{number:03d}.nex"
    if kind == "cl":
        names = (
            f"congreve-lamsdell/matrices/{number:03d}.nex",
            "congreve-lamsdell/generative-tree.nwk",
        )
    matrix = api.read_matrix(reference(names[0]))
    return matrix, api.read_tree(reference(names[1])).with_taxa(matrix.taxa)


def usual_engines(matrix: Matrix) -> dict[str, Engine]:
    """Those of `cladebench trust`."""
    return {
        "equal": engine_from({"type": "parsimony"}),
        "implied": engine_from({"type": "parsimony", "concavity": 5 if matrix.n_taxa < 40 else 10}),
        "bayes": engine_from({"type": "bayes"}),
    }


def curve(engine: Engine, simulated: list[tuple[Matrix, Tree]], seed: int) -> Calibration:
    support, values, true = calibrated_support(engine.supports()), [], []
    for number, (matrix, tree) in enumerate(simulated):
        found = infer(engine, Task(matrix, seed=derive_seed(seed, number))).consensus
        values += found.supports[support.source].tolist()
        true += map(tree.splits().__contains__, found.splits)
    return Calibration.of(support, Splits(np.array(values), np.array(true), np.zeros(len(true))))


def clades(matrix: Matrix, tree: Tree, replicates: int, seed: int) -> Iterator[pd.DataFrame]:
    """Each method's clades, with their trust and whether they are true."""
    engines = usual_engines(matrix)
    real = {name: infer(engine, Task(matrix, seed=seed)) for name, engine in engines.items()}
    curves: dict[str, list[Calibration]] = {name: [] for name in engines}
    p = {}
    for name, settings in TrustSettings().generators.items():
        forests, own = [real[m].all_trees for m in SOURCES[settings.trees]], derive_seed(seed, name)
        generator = Generator.fitted(matrix, forests, settings, own)
        p[name] = Adequacy.of(generator, derive_seed(own, "adequacy")).p
        simulated = [generator.simulate(number, own) for number in range(replicates)]
        for method, engine in engines.items():
            curves[method].append(curve(engine.lighter(), simulated, own))
    for method, own_curves in curves.items():
        found = real[method].reported
        values = found.supports[own_curves[0].support.source]
        columns = Trust.of(values, own_curves, list(p.values()))._asdict()
        columns |= {name: each.chance(values) for name, each in zip(p, own_curves, strict=True)}
        columns |= {f"p {name}": value for name, value in p.items()}
        true = [split in tree.splits() for split in found.splits]
        yield pd.DataFrame({"method": method, "support": values, "true": true, **columns})


def report(rows: pd.DataFrame) -> None:
    matrices = rows.groupby("matrix").first().filter(like="p ")
    print(f"{len(matrices)} matrices. The share that each generator resembles:")
    print(
        (matrices > UNLIKE).mean().round(2).to_dict(),
        "any:",
        (matrices > UNLIKE).any(axis=1).mean(),
    )
    for method, own in rows.groupby("method", sort=False):
        raw, trust = (
            ((each / 100 - own.true) ** 2).mean() for each in (own.support.clip(0), own.trust)
        )
        print(f"{method}: {len(own)} clades, Brier {trust:.3f}, raw support {raw:.3f}")
        for band, inside in own.groupby(pd.cut(own.trust, BANDS), observed=True):
            share, low, high = clustered_share(inside.true.to_numpy(), inside.matrix.to_numpy())
            print(
                f"  {band}: {len(inside)} clades, predicted {inside.trust.mean():.0f}, "
                f"true {100 * share:.0f} ({100 * low:.0f}-{100 * high:.0f})"
            )


if __name__ == "__main__":
    kind, first, last, folder, *more = sys.argv[1:]
    replicates = int(more[0]) if more else TrustSettings().replicates
    Path(folder).mkdir(exist_ok=True)
    for number in range(int(first), int(last) + 1):
        if not (path := Path(folder, f"{kind}-{number}.csv")).exists():
            pd.concat(clades(*known(kind, number), replicates, number)).assign(
                matrix=number
            ).to_csv(path)
    report(pd.concat(map(pd.read_csv, Path(folder).glob(f"{kind}-*.csv"))))

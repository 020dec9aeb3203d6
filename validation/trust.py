"""Is trust right? Matrices whose true trees are known are treated as a user's own.

    uv run python -m validation.trust SET FIRST LAST FOLDER [REPLICATES]

SET is cl, trevosim or missing. Each matrix's analyses are kept in FOLDER, so that several processes
can share the work, and the tables are of all that it holds for the set.
"""

import pickle
import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.common import reference
from cladebench import api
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


def usual_engines(taxa: int) -> dict[str, Engine]:
    """Those of `cladebench trust`."""
    return {
        "equal": engine_from({"type": "parsimony"}),
        "implied": engine_from({"type": "parsimony", "concavity": 5 if taxa < 40 else 10}),
        "bayes": engine_from({"type": "bayes"}),
    }


def analysed(matrix: Matrix, tree: Tree, replicates: int, seed: int) -> dict:
    """Each method's consensus of a matrix and, by generator, of its simulations."""
    engines = usual_engines(matrix.n_taxa)
    real = {name: infer(engine, Task(matrix, seed=seed)) for name, engine in engines.items()}
    found = {"real": {name: each.consensus for name, each in real.items()}, "true": tree}
    found |= {"reported": {name: each.reported for name, each in real.items()}, "generators": {}}
    for name, settings in TrustSettings().generators.items():
        forests, own = [real[m].all_trees for m in SOURCES[settings.trees]], derive_seed(seed, name)
        generator, simulated = Generator.fitted(matrix, forests, settings, own), []
        for number in range(replicates):
            imitation, true = generator.simulate(number, own)
            task = Task(imitation, seed=derive_seed(own, number))
            trees = {m: infer(engine.lighter(), task).consensus for m, engine in engines.items()}
            simulated.append((trees, true))
        p = Adequacy.of(generator, derive_seed(own, "adequacy")).p
        found["generators"][name] = p, simulated
    return found


def clades(path: Path) -> Iterator[pd.DataFrame]:
    """Each method's clades of one matrix, with their trust and whether they are true."""
    found = pickle.loads(path.read_bytes())
    engines, generators = usual_engines(found["true"].n_taxa), found["generators"]
    supports = {name: calibrated_support(each.supports()) for name, each in engines.items()}
    curves = [Calibration.of(supports, simulated) for _, simulated in generators.values()]
    p = {f"p {name}": value for name, (value, _) in generators.items()}
    for method, tree in found["reported"].items():
        chances = [curve.chance(found["real"], tree.splits) for curve in curves]
        columns = Trust.of(chances, list(p.values()))._asdict() | p
        columns["true"] = [split in found["true"].splits() for split in tree.splits]
        columns["support"] = tree.supports[supports[method].source]
        columns |= {"method": method, "matrix": int(path.stem.rpartition("-")[2])}
        yield pd.DataFrame(columns).astype({"true": bool})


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
        if not (path := Path(folder, f"{kind}-{number}.pickle")).exists():
            path.write_bytes(pickle.dumps(analysed(*known(kind, number), replicates, number)))
    paths = Path(folder).glob(f"{kind}-*.pickle")
    report(pd.concat([rows for path in paths for rows in clades(path)], ignore_index=True))

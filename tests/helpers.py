"""Making inputs, and running the commands."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from cladebench.core.constraints import random_tree
from cladebench.core.matrix import Matrix
from cladebench.core.tree import Tree, side_without, taxon_set

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = Path(os.environ.get("CLADEBENCH_REFERENCE", ROOT.parent / "shared" / "reference"))
FISHES = ROOT / "data" / "fishes.nex"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on the PATH")


def names(n):
    return tuple(f"t{number + 1}" for number in range(n))


def matrix_of(*columns, **given):
    """From one text per character: a digit or `?` for each taxon."""
    cells = [[0 if cell == "?" else 1 << int(cell) for cell in column] for column in columns]
    return Matrix.from_cells(names(len(columns[0])), np.array(cells).T, **given)


def random_matrix(rng, n, count, states=4, ordered=0.4):
    """With missing and ambiguous cells, gapped ones among them."""
    sizes = rng.integers(2, states + 1, count)
    cells = 1 << rng.integers(0, sizes, (n, count))
    cells |= (rng.random((n, count)) < 0.12) << rng.integers(0, sizes, (n, count))
    cells[rng.random((n, count)) < 0.1] = 0
    return Matrix.from_cells(names(n), cells, ordered=rng.random(count) < ordered)


def measured_tree(rng, n, mean=0.2):
    tree = random_tree(names(n), (), int(rng.integers(2**31)))
    lengths = np.append(rng.exponential(mean, len(tree.parent) - 1) + 1e-3, 0)
    return Tree(tree.taxa, tree.parent, lengths)


def split_of(listed, taxa):
    return side_without(taxon_set(map(taxa.index, listed.split(","))), len(taxa))


def rows_of(source):
    """The rows of a table, from its file or its text."""
    text = source if isinstance(source, str) else source.read_text("utf-8")
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def program(folder, body):
    """A shell script to stand in for an outside program."""
    path = folder / "program"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def cladebench(*words, cwd=None, ok=True, **options):
    """Run the installed command, and return everything that it printed."""
    program = Path(sys.executable).with_name("cladebench")
    done = subprocess.run(
        [program, *map(str, words)], cwd=cwd, capture_output=True, text=True, **options
    )
    said = done.stdout + done.stderr
    assert (done.returncode == 0) == ok, said
    assert "Traceback" not in said, said
    return said


def run_study(folder, study, *options, **more):
    folder.mkdir(exist_ok=True)
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False), "utf-8")
    return cladebench("run", *options, cwd=folder, **more)

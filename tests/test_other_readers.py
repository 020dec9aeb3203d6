"""What we write, as other programs read it."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import dendropy
import numpy as np
import pytest
from helpers import names, needs

from cladebench.core.consensus import Consensus
from cladebench.core.matrix import Matrix
from cladebench.core.tree import members
from cladebench.formats.matrices import parse_matrix
from cladebench.formats.matrix_writers import nexus_data, nexus_matrix
from cladebench.formats.tree_writers import consensus_nexus, newick
from cladebench.formats.trees import parse_labelled_trees

TAXA = ("Homo sapiens", "Aus (Bus) cus", "MCZ:12", "Naïve 龍", "2", "a-b; c", "Owen, 1859", "it's")
TAXA += ('"Ligulalepis"',)
SPLITS = (0b000000110, 0b011000000, 0b111000000)
SUPPORTS = {"jackknife-frequency": np.array([90, 40, 60]), "jackknife-gc": np.array([85, -5, 30])}
LENGTHS = dict.fromkeys([*SPLITS, 0b111111110, *(1 << tip for tip in range(1, 9))], 0.5)
CONSENSUSES = [Consensus(TAXA, SPLITS, SUPPORTS, lengths) for lengths in (None, LENGTHS)]
JEBL = Path("/usr/share/java/jebl.jar")  # the library with which FigTree reads trees

APE = """
tree <- getExportedValue("ape", commandArgs(TRUE)[1])("tree.txt")
groups <- ape::prop.part(tree)
for (i in seq_along(groups))
  cat(c(tree$node.label[i], tree$tip.label[groups[[i]]]), "\\n", sep="\\t")
"""
FIGTREE = """
import jebl.evolution.trees.*;
class Read {
  public static void main(String[] given) throws Exception {
    var tree = (RootedTree) new jebl.evolution.io.NexusImporter(
        new java.io.FileReader("tree.txt")).importNextTree();
    for (var node : tree.getInternalNodes()) {
      if (tree.isRoot(node)) continue;
      System.out.print(node.getAttribute("jackknife-gc"));
      for (var tip : RootedTreeUtils.getDescendantTips(tree, node))
        System.out.print("\\t" + tree.getTaxon(tip).getName());
      System.out.println();
    }
  }
}
"""


def labelled_groups(taxa):
    pairs = zip(("85", "-5", "30"), SPLITS, strict=True)
    return {gc: {taxa[tip] for tip in members(split)} for gc, split in pairs}


def groups_printed(folder, text, *command):
    """Run a program that prints each node's label and tips."""
    (folder / "tree.txt").write_text(text, "utf-8")
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=True)
    rows = (line.rstrip("\t").split("\t") for line in done.stdout.splitlines())
    return {label: set(tips) for label, *tips in rows}


@pytest.fixture(scope="module")
def ape():
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(ape)"]).returncode:
        pytest.skip("R with ape is not installed")
    return "Rscript", "ape.R"


@pytest.mark.parametrize("consensus", CONSENSUSES)
def test_ape_reads_the_consensus(ape, tmp_path, consensus):
    (tmp_path / "ape.R").write_text(APE)
    # read.nexus deletes commas, semicolons and quotation marks however a name is written.
    taxa = (*TAXA[:5], "a-b c", "Owen 1859", "its", "Ligulalepis")
    found = groups_printed(tmp_path, consensus_nexus(consensus, 0, "A remark"), *ape, "read.nexus")
    assert found == {"": set(taxa), **labelled_groups(taxa)}


def test_ape_reads_newick(ape, tmp_path):
    (tmp_path / "ape.R").write_text(APE)
    taxa = (*TAXA[:7], "a;b [c]", TAXA[8])  # read.tree has no way to read an apostrophe
    tree = replace(CONSENSUSES[1], taxa=taxa).tree()
    gcs = dict(zip(SPLITS, ("85", "-5", "30"), strict=True))
    labels = {node: gcs[split] for node, split in enumerate(tree.node_splits()) if split in gcs}
    found = groups_printed(tmp_path, newick(tree, labels) + "\n", *ape, "read.tree")
    unquoted = {label: {tip.strip("'") for tip in tips} for label, tips in found.items()}
    assert unquoted == {"": set(taxa), **labelled_groups(taxa)}


@needs("javac")
@pytest.mark.skipif(not JEBL.exists(), reason="libjebl2-java is not installed")
def test_figtree_reads_the_consensus(tmp_path):
    (tmp_path / "Read.java").write_text(FIGTREE)
    java = "java", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-cp", JEBL, "Read.java"
    assert groups_printed(tmp_path, consensus_nexus(CONSENSUSES[1]), *java) == labelled_groups(TAXA)


@pytest.mark.parametrize("consensus", CONSENSUSES)
def test_we_and_dendropy_read_the_consensus(consensus):
    text = consensus_nexus(consensus)
    assert "[Node labels: jackknife-gc]" in text
    ((tree, labels),) = parse_labelled_trees(text)
    clades = tree.clades()
    ours = {gc: {tree.taxa[tip] for tip in members(clades[node])} for node, gc in labels.items()}
    nodes = dendropy.Tree.get(data=text, schema="nexus").internal_nodes(exclude_seed_node=True)
    theirs = {node.label: {tip.taxon.label for tip in node.leaf_nodes()} for node in nodes}
    assert ours == theirs == labelled_groups(TAXA) and set(tree.taxa) == set(TAXA)


@pytest.fixture(scope="module")
def wide():
    """A matrix whose first row takes 120,000 letters."""
    cells = 1 << np.random.default_rng(0).integers(0, 3, (4, 30_000))
    cells[0] = 0b011
    return Matrix.from_cells(names(4), cells, ordered=np.arange(30_000) % 1000 == 0)


def test_long_rows_read_back(wide):
    again = parse_matrix(nexus_matrix(wide))
    assert np.array_equal(again.cells, wide.cells) and np.array_equal(again.ordered, wide.ordered)


@needs("mb")
def test_mrbayes_reads_long_rows(wide, tmp_path):
    (tmp_path / "m.nex").write_text(nexus_data(wide))
    done = subprocess.run(
        ["mb", "m.nex"], cwd=tmp_path, input="quit\n", capture_output=True, text=True, timeout=120
    )
    assert "Successfully read matrix" in done.stdout and "30000 characters" in done.stdout

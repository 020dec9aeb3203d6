# A method of your own: any program that reads a matrix and writes a tree. Here it is IQ-TREE 2
# (apt install iqtree), with the ultrafast bootstrap as its support.

name: iqtree
seed: 1

datasets:
  simulated:
    tree: data/trees/trilobites.nwk
    replicates: 10
    simulate: {characters: 55, rate: 0.1, gamma_shape: 0.6, keep: informative}

methods:
  k5: {type: parsimony, concavity: 5, replicates: 200}
  iqtree:
    type: command
    command: iqtree2 -s {matrix} -st MORPH -m MK+ASC+G4 -B 1000 -T {threads} --seed {seed} --prefix out
    format: phylip
    characters: variable # +ASC refuses constant characters
    tree: out.treefile
    support: ufboot

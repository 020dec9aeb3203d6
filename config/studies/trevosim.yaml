# The methods on matrices that no Markov model made. TREvoSim evolves digital organisms by natural
# selection, and records the true tree of each matrix.
#
# Download TREvoSim from https://github.com/palaeoware/trevosim (GPL-3), and put a batch of its
# matrices and trees in downloads/trevosim/, as TREvoSim_000.nex, TREvoSim_tree_000.nex and so on.

name: trevosim
seed: 1

datasets:
  trevosim:
    matrices: downloads/trevosim/TREvoSim_*.nex # less the trees, which this matches too
    tree: downloads/trevosim/TREvoSim_tree_*.nex # each pairs with the matrix of the same number

methods:
  equal: {type: parsimony, replicates: 200}
  implied: {type: parsimony, concavity: [3, 10], replicates: 200}
  mk: {type: bayes}

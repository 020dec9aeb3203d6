# The study that kills.py and slurm.sh run.
name: small
batch_size: 2
datasets:
  simulated:
    tree: data/trees/trilobites.nwk
    replicates: 6
    simulate: {characters: 55, rate: 0.1, gamma_shape: 0.6, keep: informative}
methods:
  equal: {type: parsimony, support: [symmetric, bremer], replicates: 200}
  k3: {type: parsimony, concavity: 3, replicates: 200}
  both: {type: consensus, of: [equal, k3]}
  mk: {type: bayes, asdsf: 0.02}

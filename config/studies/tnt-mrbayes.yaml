# The protocol of Smith (2019) with the programs that he used, on the published matrices (see
# congreve-lamsdell-published.yaml for where to get them). `tnt` and `mb` must be on the PATH.
# Start TNT once yourself to accept its licence. The TNT engine has not yet been run against TNT.
# MrBayes takes over an hour a matrix at these settings, so use a cluster.

name: tnt-mrbayes
seed: 1
series: paper # compare GC on the strict consensus with posteriors from 50 up, as Smith did
batch_size: 1

datasets:
  published:
    tree: data/trees/trilobites.nwk
    matrices: downloads/congreve-lamsdell/*.nex

methods:
  equal: &tnt
    type: parsimony
    engine: tnt
    xmult: hits 20 level 4 chklevel 5 rat10 drift10
    support: [symmetric, jackknife, bremer]
    replicates: 5000
  k1: {<<: *tnt, concavity: 1}
  k2: {<<: *tnt, concavity: 2}
  k3: {<<: *tnt, concavity: 3}
  k5: {<<: *tnt, concavity: 5}
  k10: {<<: *tnt, concavity: 10}
  k-consensus: {type: consensus, of: [k2, k3, k5, k10]}
  mk:
    type: bayes
    engine: mrbayes
    states: highest-symbol
    coding: variable
    runs: 4
    chains: 4
    generations: 10000000
    sample_every: 10000
    burnin: 0.4

# Smith (2019) on the 100 published matrices of Congreve & Lamsdell (2016).
# Get them from doi:10.5061/dryad.7dq0j (CC0) and put one file each in downloads/congreve-lamsdell/.
# Taxon N must be called tN, as in the tree, and the four dummy characters must be left out.

name: congreve-lamsdell-published
seed: 1
series: paper # compare GC on the strict consensus with posteriors from 50 up, as Smith did

datasets:
  published:
    tree: data/trees/trilobites.nwk
    matrices: downloads/congreve-lamsdell/*.nex
    reanalyse_min_ci: 0.26

methods:
  equal: &parsimony {type: parsimony, support: [symmetric, jackknife, bremer], replicates: 5000}
  k1: {<<: *parsimony, concavity: 1}
  k2: {<<: *parsimony, concavity: 2}
  k3: {<<: *parsimony, concavity: 3}
  k5: {<<: *parsimony, concavity: 5}
  k10: {<<: *parsimony, concavity: 10}
  k-consensus: {type: consensus, of: [k2, k3, k5, k10]}
  # The files use the symbols 1 and 2, so the paper's MrBayes fitted three states to binary data.
  mk: {type: bayes, states: highest-symbol, coding: variable, correction: binary}
  mk-two-states: {type: bayes, coding: variable}

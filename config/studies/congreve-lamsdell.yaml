# Smith (2019) at full size, on matrices simulated to resemble those of Congreve & Lamsdell (2016).
# The rate and shape are fitted to the published matrices; they are not the original protocol.

name: congreve-lamsdell
seed: 1
series: paper # compare GC on the strict consensus with posteriors from 50 up, as Smith did

datasets:
  simulated:
    tree: data/trees/trilobites.nwk
    replicates: 100
    simulate: {model: mk, characters: 55, rate: 0.1, gamma_shape: 0.6, keep: informative}
    reanalyse_min_ci: 0.26

methods:
  equal: &parsimony {type: parsimony, support: [symmetric, jackknife, bremer], replicates: 5000}
  k1: {<<: *parsimony, concavity: 1}
  k2: {<<: *parsimony, concavity: 2}
  k3: {<<: *parsimony, concavity: 3}
  k5: {<<: *parsimony, concavity: 5}
  k10: {<<: *parsimony, concavity: 10}
  k-consensus: {type: consensus, of: [k2, k3, k5, k10]}
  mk: {type: bayes, coding: variable}

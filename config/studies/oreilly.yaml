# Smith (2019) at full size, on matrices simulated to resemble those of O'Reilly et al. (2016).
# It is for a cluster: see docs/clusters.md. oreilly-small.yaml is the same study for a laptop.
# Rates and shapes are calibrated to the published matrices; they are not the original protocol.

name: oreilly
seed: 1
series: paper # compare GC on the strict consensus with posteriors from 50 up, as Smith did
batch_size: 20
keep_trees: 20 # per analysis; supports still use every tree

datasets:
  hky:
    tree: data/trees/lissamphibia.nwk
    replicates: 1000
    simulate:
      model: hky
      characters: [100, 350, 1000]
      rate: # substitutions per Myr, drawn for each matrix
        quantiles: {0: 0.0004, 5: 0.00073, 25: 0.00225, 50: 0.0047, 75: 0.0068, 95: 0.008, 100: 0.0085}
      gamma_shape: {uniform: [2, 4]}

methods:
  equal: &parsimony {type: parsimony, support: symmetric, replicates: 1000}
  k2: {<<: *parsimony, concavity: 2}
  k3: {<<: *parsimony, concavity: 3}
  k5: {<<: *parsimony, concavity: 5}
  k10: {<<: *parsimony, concavity: 10}
  k20: {<<: *parsimony, concavity: 20}
  k200: {<<: *parsimony, concavity: 200}
  k-consensus: {type: consensus, of: [k2, k3, k5, k10, k20, k200]}
  mk: {type: bayes, coding: variable}

# oreilly.yaml at a size for a laptop: fewer matrices, lighter searches and shorter chains.
# Rates and shapes are calibrated to the published matrices; they are not the original protocol.

name: oreilly-small
seed: 1
series: paper # compare GC on the strict consensus with posteriors from 50 up, as Smith did
batch_size: 4

datasets:
  hky:
    tree: data/trees/lissamphibia.nwk
    replicates: 8
    simulate:
      model: hky
      characters: [100, 350, 1000]
      rate: # substitutions per Myr, drawn for each matrix
        quantiles: {0: 0.0004, 5: 0.00073, 25: 0.00225, 50: 0.0047, 75: 0.0068, 95: 0.008, 100: 0.0085}
      gamma_shape: {uniform: [2, 4]}

methods:
  equal: &parsimony {type: parsimony, support: symmetric, replicates: 100, additions: 3, hits: 3}
  k2: {<<: *parsimony, concavity: 2}
  k3: {<<: *parsimony, concavity: 3}
  k5: {<<: *parsimony, concavity: 5}
  k10: {<<: *parsimony, concavity: 10}
  k20: {<<: *parsimony, concavity: 20}
  k200: {<<: *parsimony, concavity: 200}
  k-consensus: {type: consensus, of: [k2, k3, k5, k10, k20, k200]}
  mk: {type: bayes, coding: variable, asdsf: 0.025, ess: 200, psrf: 1.02}

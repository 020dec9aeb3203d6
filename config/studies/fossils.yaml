# Do fossils help? The same matrices are analysed with all, half or none of their fossils, and each
# tree is scored on the living taxa alone.

name: fossils
seed: 1
batch_size: 30

datasets:
  fossils:
    tree: {shape: birth-death, tips: 36, birth: 1, death: 0.6, height: 1} # a new one per matrix
    replicates: 30
    paired: true
    score_on: extant
    simulate:
      characters: 80
      rate: 0.5
      gamma_shape: 1
      clock_sd: 0.5
      keep: variable
      delete_fossils: [0, 0.5, 1]

methods:
  equal: {type: parsimony, replicates: 200}
  k10: {type: parsimony, concavity: 10, replicates: 200}

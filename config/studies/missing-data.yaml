# How does the ranking of methods change as data go missing? This joins the benchmark of Smith
# (2019) to the finding of King (2019) that missing data change what a character counts for.

name: missing-data
seed: 1

datasets:
  fossils:
    tree: {shape: birth-death, tips: 30, birth: 1, death: 0.7, height: 1} # a new one per matrix
    replicates: 30
    simulate:
      characters: 100
      rate: 1
      gamma_shape: 1
      states: {2: 0.8, 3: 0.2}
      keep: variable
      missing:
        pattern: [random, fossils, blocks]
        share: [0, 0.2, 0.4, 0.6] # of all cells
        fossils: 0.75 # the share of taxa that the `fossils` pattern blanks

methods:
  equal: {type: parsimony, replicates: 200}
  k3: {type: parsimony, concavity: 3, replicates: 200}
  k10: {type: parsimony, concavity: 10, replicates: 200}
  # A lower k for the characters with more missing cells: extended-k3 and extended-k10
  extended: {type: parsimony, concavity: [3, 10], extended: true, replicates: 200}
  mk: {type: bayes}

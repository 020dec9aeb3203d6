# Does the ranking of methods survive generators that break the Mk model? Each has about 4 changes
# in a character, as published matrices do. docs/which-method.md says what it finds.

name: beyond-mk
seed: 1
batch_size: 50

datasets:
  generators:
    tree: {shape: birth-death, tips: 24, birth: 1, death: 0.5, height: 1} # a new one per matrix
    replicates: 50
    paired: true # every generator gets the same trees
    simulate:
      model: [mk, homoplasy, heterotachy, skewed, correlated]
      characters: 80
      keep: variable
      states: {2: 0.8, 3: 0.2}
      rate: 0.5
      gamma_shape: 1
      clock_sd: 0.5
      changes: 4.2 # for homoplasy, which has no rate and no branch lengths

methods:
  equal: {type: parsimony, replicates: 200}
  implied: {type: parsimony, concavity: [3, 10], replicates: 200}
  mk: {type: bayes, runs: 2, asdsf: 0.03, ess: 100, psrf: 1.1} # short runs, as there are 250

# Which treatment of gaps recovers most of the true tree, when some characters apply only where
# another is present? Gaps are taken as missing, as inapplicable (Brazeau et al. 2019) or as a state.

name: inapplicable
seed: 1

datasets:
  hierarchies:
    tree: {shape: birth-death, tips: 24, birth: 1, death: 0.5, height: 1} # a new one per matrix
    replicates: 40
    simulate:
      characters: 60
      rate: 1
      gamma_shape: 1
      keep: variable
      hierarchy:
        controlling: 6 # structures that may be absent
        dependent: [2, 8] # characters of each, which are gaps where it is absent

methods: # each list makes two methods, such as missing-equal and missing-k10
  missing: {type: parsimony, gaps: missing, concavity: [null, 10], replicates: 100}
  inapplicable: {type: parsimony, gaps: inapplicable, concavity: [null, 10], replicates: 100}
  state: {type: parsimony, gaps: state, concavity: [null, 10], replicates: 100}

# The quick study: which method recovers most of a known tree? A small version of the study of
# Smith (2019) on matrices like those of Congreve & Lamsdell (2016). docs/settings.md has every key.

name: quick # results go to results/quick/
seed: 1 # every random number derives from this

datasets:
  simulated:
    tree: data/trees/trilobites.nwk # 22 tips; any Newick, NEXUS or TNT tree will do
    replicates: 20 # matrices to simulate; raising this keeps those already done
    simulate:
      model: mk
      characters: 55 # a list, such as [55, 200], makes a grid
      rate: 0.1 # changes per character on a branch of length 1
      gamma_shape: 0.6 # smaller means more variation in rate among characters
      keep: informative # discard characters that are constant or unique to one taxon
  # To study your own matrix, with no true tree, use this in place of the above:
  # fishes:
  #   matrices: fishes.nex

methods:
  equal: {type: parsimony, support: [symmetric], replicates: 200}
  k3: {type: parsimony, concavity: 3, replicates: 200} # implied weights
  k5: {type: parsimony, concavity: 5, replicates: 200}
  k10: {type: parsimony, concavity: 10, replicates: 200}
  k-consensus: {type: consensus, of: [k3, k5, k10]} # the groups that every k finds
  mk: {type: bayes} # runs until four independent runs agree

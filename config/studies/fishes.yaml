# Why do the methods disagree? A small invented matrix with a planted conflict, analysed as in
# King (2019). docs/why-disagree.md goes through it.

name: fishes
seed: 1

datasets:
  fishes:
    matrices: data/fishes.nex
    outgroup: Archaeus
    # Everything below is optional. Without it, the methods are only compared with each other.
    groups:
      disputed: [Dubius, Incertus]
      lobed: [Lobatus, Lobulus, Carnosus, Crassus, Brachius]
      rayed: [Radiatus, Spinosus, Pinnatus, Gracilis, Velox]
    focal: disputed # the table of characters lists their states
    hypotheses:
      with-lobed: {require: [[disputed, lobed]], floating: Fragmentum}
      on-stem: {require: [[lobed, rayed]], floating: Fragmentum}
    prior_check: # where would the prior alone put the focal taxa?
      positions: {on-stem: [lobed, rayed], with-lobed: lobed, with-rayed: rayed}
      floating: Fragmentum
    experiments: # change the matrix, and run everything again
      joint-scored-once: {exclude: 8}
    map: 7 # show where this character changes

methods:
  equal: {type: parsimony, support: [symmetric, bremer]}
  k3: {type: parsimony, concavity: 3}
  mk: {type: bayes}

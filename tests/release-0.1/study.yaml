name: old
datasets:
  real:
    matrices: m.nex
    groups: {pair: [c, d]}
    hypotheses:
      together: {require: pair}
      apart: {forbid: pair}
  simulated:
    tree: {shape: balanced, tips: 6}
    replicates: 2
    simulate: {characters: 20, rate: 0.2}
methods:
  equal: {type: parsimony, replicates: 50}
  mk: {type: bayes, sweeps: 20, runs: 2, burnin: 0.5, coding: variable}
figures: {dpi: 50}

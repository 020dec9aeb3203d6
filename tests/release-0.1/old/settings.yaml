format_version: 1
versions: {python: 3.11.7, cladebench: 0.1.0, numba: 0.68.1, numpy: 2.4.6, snakemake: 9.27.2,
  pyvolve: 1.1.0, dendropy: 5.1.3, scipy: 1.17.1, pandas: 3.1.2, matplotlib: 3.11.2,
  mpltern: 1.0.5}
study:
  name: old
  seed: 1
  datasets:
    real:
      unordered: ''
      ordered: ''
      include: ''
      exclude: ''
      weights: {}
      restore: []
      delete: []
      outgroup: null
      groups:
        pair: [c, d]
      hypotheses:
        together:
          require:
          - [pair]
          forbid: []
          floating: []
        apart:
          require: []
          forbid:
          - [pair]
          floating: []
      focal: []
      influence_trees: 400
      prior_check: null
      experiments: {}
      map: ''
      tree: null
      simulate: null
      replicates: null
      matrices: [m.nex]
      reanalyse_min_ci: null
    simulated:
      unordered: ''
      ordered: ''
      include: ''
      exclude: ''
      weights: {}
      restore: []
      delete: []
      outgroup: null
      groups: {}
      hypotheses: {}
      focal: []
      influence_trees: 400
      prior_check: null
      experiments: {}
      map: ''
      tree: {shape: balanced, tips: 6}
      simulate: {characters: 20, rate: 0.2}
      replicates: 2
      matrices: []
      reanalyse_min_ci: null
  methods:
    equal:
      constraints:
        require: []
        forbid: []
        floating: []
      program: null
      time_limit: null
      type: parsimony
      engine: native
      concavity: null
      support: [symmetric]
      replicates: 50
      additions: 10
      hits: 10
      max_trees: 1000
      xmult: hits 20 level 4 chklevel 5 rat10 drift10
    mk:
      constraints:
        require: []
        forbid: []
        floating: []
      program: null
      time_limit: null
      type: bayes
      engine: native
      states: observed
      coding: variable
      correction: null
      rates: gamma
      priors: gamma-dirichlet
      runs: 2
      chains: null
      heat: 0.1
      burnin: 0.5
      asdsf: 0.01
      ess: 400.0
      psrf: 1.01
      sweeps: 20
      max_sweeps: 1000000
      generations: null
      max_generations: 20000000
      sample_every: null
      consensus: majority
  thresholds:
    frequency: [0.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0, 16.0, 18.0, 20.0, 22.0,
      24.0, 26.0, 28.0, 30.0, 32.0, 34.0, 36.0, 38.0, 40.0, 42.0, 44.0, 46.0, 48.0,
      50.0, 52.0, 54.0, 56.0, 58.0, 60.0, 62.0, 64.0, 66.0, 68.0, 70.0, 72.0, 74.0,
      76.0, 78.0, 80.0, 82.0, 84.0, 86.0, 88.0, 90.0, 92.0, 94.0, 96.0, 98.0, 100.0]
    gc: [-100.0, -95.0, -90.0, -85.0, -80.0, -75.0, -70.0, -65.0, -60.0, -55.0, -50.0,
      -45.0, -40.0, -35.0, -30.0, -25.0, -20.0, -15.0, -10.0, -5.0, 0.0, 5.0, 10.0,
      15.0, 20.0, 25.0, 30.0, 35.0, 40.0, 45.0, 50.0, 55.0, 60.0, 65.0, 70.0, 75.0,
      80.0, 85.0, 90.0, 95.0, 100.0]
    posterior: [0.0, 2.5, 5.0, 7.5, 10.0, 12.5, 15.0, 17.5, 20.0, 22.5, 25.0, 27.5,
      30.0, 32.5, 35.0, 37.5, 40.0, 42.5, 45.0, 47.5, 50.0, 52.5, 55.0, 57.5, 60.0,
      62.5, 65.0, 67.5, 70.0, 72.5, 75.0, 77.5, 80.0, 82.5, 85.0, 87.5, 90.0, 92.5,
      95.0, 97.5, 100.0]
    bremer: [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0,
      14.0, 15.0, 16.0, 17.0, 18.0, 19.0, 20.0]
    bremer_implied: [0.0, 0.002530080516730847, 0.0034658637215491056, 0.004747758522670008,
      0.006503778798178093, 0.008909286024901498, 0.012204501403974655, 0.016718495073937883,
      0.02290204804649025, 0.031372668556835966, 0.042976258297035566, 0.0588715867082679,
      0.08064600918940809, 0.11047398519096999, 0.15133422628899998, 0.2073071593,
      0.28398240999999996, 0.38901699999999995, 0.5328999999999999, 0.73, 1.0]
    collapse_gc: 0.0
  figures:
    dpi: 50
    supports_of: []
    per_matrix: false
  batch_size: 10
  keep_trees: 1000

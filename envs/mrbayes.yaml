# For `engine: mrbayes`. Snakemake gives it to those jobs when it is run with `--sdm conda`.
name: mrbayes
channels:
  - conda-forge
  - bioconda
  - nodefaults
dependencies:
  - mrbayes=3.2.7

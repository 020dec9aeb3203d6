# For `engine: mrbayes`:
#   conda env create --file envs/mrbayes.yaml && conda activate mrbayes
name: mrbayes
channels:
  - conda-forge
  - bioconda
  - nodefaults
dependencies:
  - mrbayes=3.2.7

# For conda, mamba or micromamba, from the root of a clone:
#     conda env create -f environment.yml
#     conda activate likelihood
name: likelihood
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - joblib>=1.4
  - jupyter
  - matplotlib
  - nbconvert
  - nbval
  - numpy>=2.2
  - pandas>=2.2.2
  - pytest
  - pytest-xdist
  - scipy>=1.15
  - pip
  # pip adds the course itself and what else pyproject.toml lists, pandoc and Typst among it.
  - pip:
      - --editable .[test]

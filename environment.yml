# In the folder that holds this file:
#     micromamba create -f environment.yml      (or: conda env create -f environment.yml)
#     micromamba activate dementia-kit
#     dementia-kit report
name: dementia-kit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  # The compiled stack and Jupyter come from conda-forge. pip adds the kit and whatever else
  # pyproject.toml asks for.
  - ipywidgets
  - jupyterlab
  - matplotlib-base
  - numba
  - numpy
  - pandas
  - papermill
  - pingouin
  - pyarrow
  - scikit-learn
  - scipy
  - seaborn
  - pip
  - pip:
      - --editable .

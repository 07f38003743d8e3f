# For machines where you cannot install system packages:
#   micromamba create -f environment.yml && micromamba activate paulium
#   pip install --no-build-isolation '.[qiskit,plot]'
name: paulium
channels: [conda-forge]
dependencies:
  - python>=3.10,<3.13
  - pip
  - cxx-compiler
  - cmake
  - ninja
  - scikit-build-core
  - pybind11
  - tbb-devel
  - xsimd
  - eigen
  - fast_float
  - nauty
  - mpich
  - libboost-devel
  - libboost-mpi

#!/usr/bin/env bash
# Builds the wheel, and runs it under Debian's Open MPI and conda-forge's MPICH. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
./run wheel
export MPICH_PREFIX=$PWD/build-wheel/mpich PIP_DISABLE_PIP_VERSION_CHECK=1
[ -d "$MPICH_PREFIX/bin" ] ||
  micromamba create -q -y --override-channels -c conda-forge -p "$MPICH_PREFIX" 'mpich=*=h*'
python3 -m venv --clear build-wheel/user
pip=build-wheel/user/bin/pip
$pip install -q mpi4py numpy pydantic pytest pytest-timeout tqdm tomli
$pip install -q --no-index --find-links dist paulium
build-wheel/user/bin/pytest tests/wheel "$@"

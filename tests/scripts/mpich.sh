#!/usr/bin/env bash
# Builds with conda-forge's compiler, MPICH and libraries, and runs the whole suite there.
# Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$PWD/build-mpich
[ -d "$work/env" ] || micromamba create -q -y -p "$work/env" -f environment.yml gtest
micromamba run -p "$work/env" bash -euc '
  pip install -q --no-build-isolation --config-settings "build-dir=$0/build" \
    --config-settings cmake.define.PAULIUM_TESTS=ON --config-settings cmake.define.PAULIUM_MPI=ON ".[test]"
  paulium info | grep MPICH
  ctest --test-dir "$0/build" --output-on-failure --no-tests=error
  pytest' "$work"

#!/usr/bin/env bash
# Runs the Python tests on the wheel, under the oldest and the newest Python that Paulium claims, or
# under those given. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
(($#)) || set -- 3.10 3.15
./run wheel "$@"
export PIP_DISABLE_PIP_VERSION_CHECK=1 OPENBLAS_NUM_THREADS=1
for version in "$@"; do
  user=build-wheel/user$version
  "build-wheel/python$version/bin/python" -m venv --clear "$user"
  install=("$user/bin/pip" install -q --only-binary :all:)
  wheel=$(echo dist/paulium-*-cp"${version/./}"-*.whl)
  "${install[@]}" "${wheel}[aer,scipy,plot,stim,cirq,pennylane]" flaky jax mpi4py pytest pytest-timeout \
    pytest-xdist qiskit-qasm3-import
  # These two are slow to appear for a new Python.
  options=()
  if ! "${install[@]}" openfermion pyscf 2>/dev/null; then
    echo "Python $version has no wheel of OpenFermion or PySCF, so the tests that need them are left out."
    mapfile -t options < <(grep -lE '^(import|from) (openfermion|pyscf)' tests/python/*.py | sed 's/^/--ignore=/')
    options+=(-k 'not chemistry.md')
  fi
  "$user/bin/pytest" -n 2 "${options[@]}"
done

#!/usr/bin/env bash
# Installs the last commit as users would, each way in a new environment outside the tree, and runs
# the demo: a wheel built from the source package, with MPI, and the git URL, without.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
export PIP_DISABLE_PIP_VERSION_CHECK=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

git clone -q "$root" source
python3 -m venv tools
tools/bin/pip install -q build
tools/bin/python -m build --outdir dist source >build.log || { cat build.log; exit 1; }
python3 -m venv from-wheel
from-wheel/bin/pip install -q dist/*.whl
from-wheel/bin/paulium demo
timeout 120 mpiexec -n 2 --oversubscribe from-wheel/bin/paulium info

python3 -m venv from-git
from-git/bin/pip install -q --config-settings cmake.define.PAULIUM_MPI=OFF "git+file://$root"
from-git/bin/paulium demo
if timeout 120 mpiexec -n 2 --oversubscribe from-git/bin/paulium demo; then
  echo "A build without MPI ran under mpiexec." >&2
  exit 1
fi
echo "Both ways work."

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
  "build-wheel/python$version/bin/python" -m venv "$user"
  wheel=$(echo dist/paulium-*-cp"${version/./}"-*.whl)
  "$user/bin/pip" install -q --force-reinstall --no-deps "$wheel"
  "$user/bin/pip" install -q --prefer-binary "${wheel}[test]"
  "$user/bin/pytest" -n 2
done

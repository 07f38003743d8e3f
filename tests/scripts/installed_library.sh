#!/usr/bin/env bash
# Installs a build, then builds and runs the project of docs/cpp.md against it, outside the tree.
# usage: installed_library.sh BUILD_FOLDER MPIEXEC
set -euo pipefail
guide=$(cd "$(dirname "$0")/../.." && pwd)/docs/cpp.md
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

cmake --install "$1" --component library --prefix "$folder/prefix" >/dev/null
block() { awk -v kind="$1" -v n="$2" '$0 == "```" { on = 0 } on { print } $0 == "```" kind { on = ++seen == n }' "$guide"; }
block cmake 1 >"$folder/CMakeLists.txt"
block cmake 1 | sed -n 's/simulator/feeding/gp' | tail -n 2 >>"$folder/CMakeLists.txt"
block cpp 1 >"$folder/simulator.cpp"
block cpp 2 >"$folder/feeding.cpp"
cmake -G Ninja -S "$folder" -B "$folder/build" -DCMAKE_PREFIX_PATH="$folder/prefix" >/dev/null
cmake --build "$folder/build"
printed=$(timeout 60 "$2" -n 2 --bind-to none "$folder/build/simulator")
echo "$printed"
[ "$printed" = "$(sed -n 's|^mpiexec .*# ||p' "$guide")" ]
printed=$("$folder/build/feeding")
echo "$printed"
[ "$printed" = "$(sed -n 's|^build/feeding .*# ||p' "$guide")" ]

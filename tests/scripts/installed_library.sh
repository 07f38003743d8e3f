#!/usr/bin/env bash
# Installs a build, then builds and runs the project of docs/cpp.md against it, outside the tree.
# usage: installed_library.sh BUILD_FOLDER MPIEXEC
set -euo pipefail
guide=$(cd "$(dirname "$0")/../.." && pwd)/docs/cpp.md
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

cmake --install "$1" --component library --prefix "$folder/prefix" >/dev/null
block() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/p" "$guide" | grep -v '^```'; }
block cmake >"$folder/CMakeLists.txt"
block cpp >"$folder/simulator.cpp"
cmake -G Ninja -S "$folder" -B "$folder/build" -DCMAKE_PREFIX_PATH="$folder/prefix" >/dev/null
cmake --build "$folder/build"
printed=$(timeout 60 "$2" -n 2 --bind-to none "$folder/build/simulator")
echo "$printed"
[ "$printed" = "$(sed -n 's|^mpiexec .*# ||p' "$guide")" ]

#!/usr/bin/env bash
# Compiles the library, the bindings and the wheel's back ends against macOS's headers for Arm, which
# come with Zig. It links and runs nothing. Needs micromamba, and what ./run wheel leaves.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$PWD/build-macos
inputs=$PWD/build-wheel/inputs
[ -d "$work/env/bin" ] ||
  micromamba create -q -y --override-channels -c conda-forge -p "$work/env" zig python pybind11
options=(-target aarch64-macos.13.3 -std=c++20 -Wall -Wextra -Werror -Wno-nullability-completeness
  -DPAULIUM_VERSION='""' -DOMPI_SKIP_MPICXX -Ialgebra/include -Itransport/include -Iengine/include -Iengine/src)
for folder in "$inputs"/{prefix,headers,openmpi}/include "$inputs"/headers/include/eigen3 \
  "$inputs"/boost/libs/{*,numeric/*}/include \
  "$work"/env/include/python3* "$work"/env/lib/python3*/site-packages/pybind11/include; do
  options+=(-isystem "$folder")
done

compile() {
  printf '#include "%s"\n' "$@" >"$work/batch.cpp"
  "$work/env/bin/zig" c++ "${options[@]}" -I. -c "$work/batch.cpp" -o "$work/batch.o"
}
for part in algebra transport python; do compile "$part"/src/*.cpp; done
mapfile -t sources < <(find engine/src -name '*.cpp' | grep -Ev 'kernels/targets/(scalar|avx2|avx512|neon)\.cpp|bond_matrix|coloured_graph' | sort)
for ((k = 0; k < ${#sources[@]}; k += 12)); do compile "${sources[@]:k:12}"; done
compile engine/src/sums/bond_matrix.cpp
compile engine/src/methods/symmetry/coloured_graph.cpp
for level in scalar neon; do compile "engine/src/kernels/targets/$level.cpp"; done
for name in communicator environment error_string exception mpi_datatype_cache; do
  options+=(-w)
  compile "$inputs/boost/libs/mpi/src/$name.cpp"
done
echo "All of it compiles."

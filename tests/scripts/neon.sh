#!/usr/bin/env bash
# Builds the engine's tests for AArch64 and runs them under qemu-user, on Debian for x86-64.
# Needs g++-aarch64-linux-gnu, qemu-user and what ./run installs. It installs nothing itself.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$PWD/build-neon
mkdir -p "$work/lists/partial" "$work/root"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State::Lists=$work/lists"
  -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
"${apt[@]}" update
(cd "$work" && "${apt[@]}" download libtbb-dev libtbb12 libtbbmalloc2 libtbbbind-2-5 libgtest-dev \
  libgmock-dev libxsimd-dev libeigen3-dev libfast-float-dev libnauty2-dev libnauty2)
for package in "$work"/*.deb; do dpkg -x "$package" "$work/root"; done
cmake -S . -B "$work/build" -G Ninja -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_FIND_ROOT_PATH="$work/root" \
  -DPAULIUM_MPI=OFF -DPAULIUM_TESTS=ON
cmake --build "$work/build" --target engine_tests
qemu-aarch64 -L /usr/aarch64-linux-gnu "$work/build/tests/engine_tests" \
  --gtest_filter='Kernels.*:Propagate.*'

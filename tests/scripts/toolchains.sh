#!/usr/bin/env bash
# Builds and runs the C++ tests with another toolchain, from conda-forge. Needs micromamba.
#   oldest   the g++, CMake and oneTBB of Ubuntu 22.04, which are the oldest supported, with MPICH
#   libcxx   clang and a libc++ that, like Xcode 16's, has no stop_token and no from_chars for doubles
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$PWD/build-${1:?usage: toolchains.sh oldest|libcxx}
case $1 in
  oldest)
    packages=(gxx_linux-64=11 cmake=3.22 tbb-devel=2021.5 xsimd=14.2 gtest=1.11 gmock=1.11
      libboost-mpi=1.80 eigen=3.4 fast_float nauty=2.8)
    options=(-DPAULIUM_MPI=ON)
    ;;
  libcxx)
    # Ready-made GoogleTest and Boost.MPI are for libstdc++.
    packages=(clangxx=17 libcxx-devel=17 compiler-rt=17 cmake tbb-devel xsimd eigen fast_float nauty)
    options=(-DPAULIUM_MPI=OFF -DCMAKE_PREFIX_PATH="$work/env")
    export CC=clang CXX=clang++ CXXFLAGS=-stdlib=libc++ LDFLAGS="-L$work/env/lib -Wl,-rpath,$work/env/lib"
    ;;
  *) exit 2 ;;
esac
[ -d "$work/env/bin" ] ||
  micromamba create -q -y --override-channels -c conda-forge -p "$work/env" ninja "${packages[@]}"
inside() { micromamba run -p "$work/env" "$@"; }
if [ "$1" = libcxx ]; then
  inside cmake -S /usr/src/googletest -B "$work/gtest" -G Ninja -Wno-deprecated -DBUILD_GMOCK=OFF \
    --install-prefix "$work/env"
  inside cmake --build "$work/gtest" --target install
fi
inside cmake -S . -B "$work/build" -G Ninja -DPAULIUM_TESTS=ON "${options[@]}"
inside cmake --build "$work/build" -j "$(nproc)"
inside ctest -j 2 --test-dir "$work/build" --output-on-failure --no-tests=error

#!/usr/bin/env bash
# Builds a manylinux wheel into dist/ for each Python version given, with conda-forge's toolchain.
# usage: wheel.sh VERSION...
set -euo pipefail
cd "$(dirname "$0")/.."
# conda-forge's own baseline, and the oldest that NumPy has wheels for.
GLIBC=2.17
machine=$(uname -m)
platform=linux-${machine/x86_64/64}
work=$PWD/build-wheel

environment() {
  [ -d "$1/bin" ] || micromamba create -q -y --override-channels -c conda-forge -p "$@"
}

packaging/sources.sh "$work/inputs"
packaging/headers.sh "$work/inputs"
environment "$work/tools" "gxx_impl_$platform=12" "sysroot_$platform=$GLIBC" cmake ninja patchelf
export PATH=$work/tools/bin:$PATH CMAKE_GENERATOR=Ninja PIP_DISABLE_PIP_VERSION_CHECK=1
export CC=$machine-conda-linux-gnu-gcc CXX=$machine-conda-linux-gnu-g++
unset CFLAGS CXXFLAGS CPPFLAGS CMAKE_ARGS
# conda-forge's own settings would make each library look in this folder when it is loaded.
"$CXX" -dumpspecs >"$work/specs"
export LDFLAGS=-specs=$work/specs
packaging/onetbb.sh "$work/inputs"
packaging/nauty.sh "$work/inputs"

for version in "$@"; do
  echo "Building the wheel for Python $version."
  environment "$work/python$version" "python=$version" pip
  python=$work/python$version/bin/python
  "$python" -m pip install -q --root-user-action=ignore 'scikit-build-core>=0.11' 'pybind11>=2.12' auditwheel
  rm -rf "$work/raw"
  CMAKE_PREFIX_PATH=$work/inputs/prefix:$work/inputs/headers \
    "$python" -m pip wheel -q --no-deps --no-build-isolation -w "$work/raw" \
    -C "build-dir=$work/build" -C "cmake.define.PAULIUM_WHEEL_INPUTS=$work/inputs" .
  "$python" -m auditwheel repair --only-plat --plat "manylinux_${GLIBC/./_}_$machine" -w dist \
    "$work"/raw/*.whl 2>"$work/auditwheel.log" || { cat "$work/auditwheel.log" >&2 && exit 1; }
done
ls dist/*.whl

#!/usr/bin/env bash
# Checks the GPU back end. All its files are in build-gpu.
#   gpu.sh compile   If nvcc is present, compiles it for sm_80 and sm_90. Any warning fails.
#   gpu.sh pack      On Debian for x86-64, puts the libraries of a build into build-gpu/carry.
#   gpu.sh run       With that folder and no network, builds and runs its tests and benchmarks.
#                    It needs g++, CMake, Ninja and the CUDA toolkit.
#   gpu.sh run TBB   The same on the stand-in, with the toolkit's Thrust or that in THRUST_INCLUDE_DIR.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$PWD/build-gpu

configure() {
  cmake -S . -B "$1" -G Ninja --log-level=WARNING -DPAULIUM_MPI=OFF "${@:2}"
}

compile() {
  if ! command -v nvcc >/dev/null; then
    echo "There is no nvcc, so the GPU back end was not compiled for CUDA."
    return
  fi
  configure "$work/compile" -DPAULIUM_GPU=CUDA -DCMAKE_CUDA_ARCHITECTURES='80-real;90' \
    -DCMAKE_CUDA_FLAGS='-Werror=all-warnings -Xcompiler=-Werror'
  cmake --build "$work/compile" --target paulium_device
}

pack() {
  mkdir -p "$work/carry"
  cd "$work/carry"
  apt-get -qq download libtbb-dev libtbb12 libtbbmalloc2 libtbbbind-2-5 libgtest-dev libgmock-dev \
    libxsimd-dev libeigen3-dev libfast-float-dev libnauty2-dev libnauty2 libcliquer1
  du -sh "$PWD"
}

step() {
  echo "== $1, after $SECONDS s"
}

run() {
  local back_end=${1:-CUDA} root=$work/root package settings=() sizes=() failed=0
  local build=$work/$back_end libraries=$root/usr/lib/x86_64-linux-gnu
  for package in "$work"/carry/*.deb; do dpkg -x "$package" "$root"; done
  export LD_LIBRARY_PATH=$libraries:$root/usr/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  if [ "$back_end" = CUDA ]; then
    nvidia-smi --query-gpu=name,memory.total,driver_version --format=csv
    settings=(-DCMAKE_CUDA_ARCHITECTURES=native)
    sizes=(--large)
  else
    export PAULIUM_GPU_STAND_IN=1
    settings=(-DTHRUST_INCLUDE_DIR="${THRUST_INCLUDE_DIR:-$(dirname "$(realpath "$(command -v nvcc)")")/../include/cccl}")
  fi
  step "Building on $(nproc) cores"
  configure "$build" -DPAULIUM_GPU="$back_end" -DPAULIUM_TESTS=ON -DPAULIUM_BENCH=ON \
    -DCMAKE_PREFIX_PATH="$root/usr" -DCMAKE_CXX_FLAGS="-isystem $root/usr/include/x86_64-linux-gnu" \
    "${settings[@]}"
  cmake --build "$build" --target device_tests bench_device | tail -n 40

  # A step that fails must not waste the others.
  step Tests
  timeout 90 "$build/tests/device_tests" --gtest_brief=1 || failed=1
  step Benchmarks
  timeout 150 "$build/bench/bench_device" "${sizes[@]}" || failed=1
  if [ "$back_end" = CUDA ]; then
    step compute-sanitizer
    timeout 60 compute-sanitizer --error-exitcode 1 "$build/tests/device_tests" --gtest_brief=1 \
      --gtest_filter='*.ArraysGrow*:*.LongLayers*:*.Majorana*:*.TermsStay*' || failed=1
  fi
  step "$( ((failed)) && echo FAILED || echo Passed)"
  return $failed
}

case ${1:-} in
  compile | pack | run) "$@" ;;
  *)
    sed -n '2,7s/^# //p' "$0" >&2
    exit 2
    ;;
esac

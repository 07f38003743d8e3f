#!/usr/bin/env bash
# Runs the suite in processes that are made to see more cores than the machine has.
# usage: many_cores.sh [CORES], after ./run test has built the tests. Linux with glibc.
set -euo pipefail
cd "$(dirname "$0")/../.."
cores=${1:-8}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A mask of all the real cores stands for all the pretended ones. Narrower masks stay as they are.
c++ -shared -fPIC -O1 -DCORES="$cores" -DREAL="$(nproc)" -x c++ - -ldl -o "$work/cores.so" <<'TEXT'
#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

template <class Function>
static Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

extern "C" int get_nprocs() { return CORES; }
extern "C" long sysconf(int name) {
  if (name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF) return CORES;
  return real<long(int)>("sysconf")(name);
}
extern "C" int sched_getaffinity(pid_t process, size_t size, cpu_set_t* mask) {
  const int code = real<int(pid_t, size_t, cpu_set_t*)>("sched_getaffinity")(process, size, mask);
  if (code != 0 || CPU_COUNT_S(size, mask) < REAL) return code;
  for (int cpu = 0; CPU_COUNT_S(size, mask) < CORES; ++cpu) CPU_SET_S(cpu, size, mask);
  return 0;
}
TEXT
export PATH=$PWD/.venv/bin:$PATH
# ThreadSanitizer must be the first library in its process.
ctest --test-dir build --output-on-failure -R tsan
export LD_PRELOAD=$work/cores.so
paulium info | grep -E "^threads +$cores$"
ctest -j 2 --test-dir build --output-on-failure -E tsan
OPENBLAS_NUM_THREADS=1 pytest -n 2

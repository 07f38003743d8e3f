#!/usr/bin/env bash
# Builds monoprop from its source package for this CPU, into the peers' environment. It needs a
# newer compiler and Boost than Debian 12 has, so micromamba takes them from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=$PWD/.venv-monoprop-tools
[ -d "$tools" ] || micromamba create -q -y -p "$tools" -c conda-forge \
  gxx=14 libboost-devel libhwloc libxml2-devel zlib pkg-config
[ -x .venv-peers/bin/pip ] || python3 -m venv .venv-peers
# Python may already have loaded the system's older C++ library.
export LDFLAGS="-static-libstdc++ -Wl,-rpath,$tools/lib"
export PATH=$tools/bin:$PATH CXX=$tools/bin/g++ CMAKE_PREFIX_PATH=$tools
.venv-peers/bin/pip install --force-reinstall --no-cache-dir --no-binary monoprop monoprop \
  --config-settings cmake.define.monoprop_ENABLE_CXX_UNIT_TESTS=OFF

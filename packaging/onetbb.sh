#!/usr/bin/env bash
# Builds FOLDER/onetbb with the wheel's compiler, into FOLDER/prefix. usage: onetbb.sh FOLDER
set -euo pipefail
cd "$1"
[ ! -d prefix ] || exit 0
[ "$(uname)" = Darwin ] || export LDFLAGS="-static-libstdc++ ${LDFLAGS:-}"
cmake -S onetbb -B onetbb-build -Wno-deprecated \
  -DCMAKE_BUILD_TYPE=Release -DCMAKE_POLICY_VERSION_MINIMUM=3.5 -DCMAKE_INSTALL_PREFIX="$PWD/prefix" \
  -DCMAKE_INSTALL_LIBDIR=lib -DTBB_TEST=OFF -DTBB_STRICT=OFF -DTBBMALLOC_BUILD=OFF -DTBB_ENABLE_IPO=OFF \
  -DTBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON >/dev/null
cmake --build onetbb-build -j "$(getconf _NPROCESSORS_ONLN)" >/dev/null
cmake --install onetbb-build --strip >/dev/null

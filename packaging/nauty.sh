#!/usr/bin/env bash
# Builds the core of FOLDER/nauty with the wheel's compiler, into FOLDER/prefix. usage: nauty.sh FOLDER
set -euo pipefail
cd "$1/nauty"
[ ! -f ../prefix/lib/libnauty.a ] || exit 0
# Debian's headers suit any 64-bit system, once they count on no instruction.
"${CC:-cc}" -c -O2 -fPIC -fvisibility=hidden -w -DHAVE_HWLZCNT=0 -DHAVE_HWPOPCNT=0 \
  -I../headers/include -I../headers/include/nauty nauty.c nautil.c naugraph.c nausparse.c schreier.c naurng.c
"$("${CC:-cc}" -print-prog-name=ar)" rcs ../prefix/lib/libnauty.a ./*.o

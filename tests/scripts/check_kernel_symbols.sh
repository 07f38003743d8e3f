#!/usr/bin/env bash
# Fails if a unit for a newer instruction set defines a function that other units could link to.
set -euo pipefail
symbols=$(nm -A -C --defined-only "$1" | grep -E ':(avx2|avx512|neon)\.cpp\.o:')
if grep -E '^[^ ]+ [TW] ' <<<"$symbols" | grep -v 'xsimd::'; then
  echo "Make these templates on Simd, or PAULIUM_INLINE." >&2
  exit 1
fi

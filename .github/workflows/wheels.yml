name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # All platforms build the same sources of oneTBB, nauty, Boost.MPI and the header libraries as ./run wheel does.
  sources:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update -qq && apt-get install -y -qq git ca-certificates xz-utils
      - uses: actions/checkout@v4
      - run: packaging/sources.sh wheel-inputs && tar -czf sources.tar.gz wheel-inputs
      - uses: actions/upload-artifact@v4
        with:
          name: sources
          path: sources.tar.gz

  wheels:
    needs: sources
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: sources
      - uses: mamba-org/setup-micromamba@v2
      - run: tar -xzf sources.tar.gz && packaging/headers.sh wheel-inputs
      - run: pipx run 'cibuildwheel~=4.4' --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.runner }}
          path: dist/*.whl

#!/usr/bin/env bash
# Puts conda-forge's headers of both MPI families into FOLDER/FAMILY/include. A back end works with
# later libraries of its family, so these are old ones. usage: headers.sh FOLDER
set -euo pipefail
mkdir -p "$1"
cd "$1"
# Builds named "external" are empty.
for package in 'openmpi=4.1=h*' 'mpich=3.4=h*'; do
  folder=$PWD/${package%%=*}
  [ -d "$folder/include" ] ||
    micromamba create -q -y --override-channels -c conda-forge --no-deps -p "$folder" "$package"
done

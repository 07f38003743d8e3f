#!/usr/bin/env bash
# Unpacks the sources of oneTBB, nauty and Boost, and the headers of xsimd, Eigen and fast_float,
# into FOLDER. They come from the archive that this Debian or Ubuntu uses.
# Ready-made binaries need a newer libstdc++ than manylinux has.
# It needs no root, and leaves apt's own settings alone. usage: sources.sh FOLDER
set -euo pipefail
mkdir -p "$1"
cd "$1"
[ ! -d boost ] || exit 0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir -p "$work/lists/partial" "$work/parts"
# shellcheck disable=SC2016
apt-get indextargets --format '$(ORIGIN) deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
  'Created-By: Packages' | sed -En 's/^(Debian|Ubuntu) //p' | sort -u >"$work/sources.list"
if [ ! -s "$work/sources.list" ]; then
  echo "apt knows no archive of Debian or Ubuntu. Run apt-get update first." >&2
  exit 1
fi
apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
  -o "Dir::State::Lists=$work/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=
  -o "APT::Sandbox::User=$(id -un)")
boost=$(apt-cache depends libboost-mpi-dev | sed -n 's/.*Depends: //p')
"${apt[@]}" update
(
  cd "$work"
  "${apt[@]}" source --download-only libtbb-dev libnauty2-dev "$boost" >/dev/null
  apt-get -qq -o "APT::Sandbox::User=$(id -un)" download libxsimd-dev libeigen3-dev \
    libfast-float-dev libnauty2-dev
)

for package in "$work"/*.deb; do dpkg -x "$package" "$work/unpacked"; done
mv "$work/unpacked/usr" "$work/headers"
rm -rf "$work"/headers/lib/*-linux-*
mv "$work"/headers/include/*/nauty/nauty.h "$work/headers/include/nauty"
mkdir "$work"/{onetbb,nauty,boost}
tar -x --strip-components=1 -C "$work/onetbb" -f "$work"/onetbb_*.orig.tar.*
tar -x --strip-components=1 -C "$work/nauty" -f "$work"/nauty_*.orig.tar.*
tar -x --strip-components=1 -C "$work/boost" -f "$work"/boost*.orig.tar.* \
  --wildcards '*/libs/*/include/*' '*/libs/mpi/src/*' '*/LICENSE_1_0.txt'
mv "$work"/{onetbb,nauty,headers,boost} .

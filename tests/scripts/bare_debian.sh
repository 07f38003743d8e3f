#!/usr/bin/env bash
# Installs the wheel in a Debian root that has only Python, and runs the demo there.
# Needs root and debootstrap, on Debian.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD/build-wheel/debian
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
# shellcheck disable=SC2016
archive=$(apt-get indextargets --format '$(REPO_URI)' "Release: $release" 'Origin: Debian' | sed -n 1p)
mkdir -p build-wheel
[ -x "$root/usr/bin/python3" ] ||
  debootstrap --variant=minbase --include=python3-venv "$release" "$root" "$archive" >/dev/null
version=$(chroot "$root" /usr/bin/python3 -c 'import sysconfig; print(sysconfig.get_python_version())')
./run wheel "$version"
rm -rf "$root/wheels"
python3 -m pip download -q --only-binary :all: --python-version "$version" -d "$root/wheels" \
  dist/paulium-*-cp"${version/./}"-*.whl
env -i PATH=/usr/sbin:/usr/bin chroot "$root" sh -euc '
  if command -v cc || ldconfig -p | grep -E "libmpi|libtbb|libboost"; then exit 1; fi
  python3 -m venv --clear /user
  /user/bin/pip install -q --no-index --find-links /wheels paulium
  /user/bin/paulium demo
  /user/bin/paulium info'

#!/bin/sh
# Takes promtool out of Debian's prometheus package for the alerts' test, unless one is on PATH.
# conda-forge's package lacks it, and installing Debian's would start a server.
set -eu
if command -v promtool >/dev/null; then exit 0; fi
command -v apt-get >/dev/null || { echo 'There is no apt-get to fetch promtool with.' >&2; exit 1; }
as_root=
[ "$(id -u)" = 0 ] || as_root='sudo -n'
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
$as_root apt-get update -qq
# Later Debians have a package for it alone.
apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus
dpkg-deb --fsys-tarfile ./*.deb | tar -x ./usr/bin/promtool
$as_root install usr/bin/promtool /usr/local/bin/

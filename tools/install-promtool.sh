#!/bin/sh
# Takes promtool out of Debian's prometheus package for the alerts' test, unless one is on PATH.
# conda-forge's package lacks it, and installing Debian's would start a server.
set -eu
program=promtool
. "$(dirname "$0")/install-common.sh"
# Later Debians have a package for it alone.
apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus
dpkg-deb --fsys-tarfile ./*.deb | tar -x ./usr/bin/promtool
$as_root install usr/bin/promtool /usr/local/bin/

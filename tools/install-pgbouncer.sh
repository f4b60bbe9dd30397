#!/bin/sh
# Takes pgbouncer out of Debian's package for the pooler's test, unless one is on PATH.
# Installing the package would start a server, so only its libraries are installed.
set -eu
program=pgbouncer
. "$(dirname "$0")/install-common.sh"
apt-get download -qq pgbouncer
libraries=$(dpkg-deb --field ./*.deb Depends | tr ',' '\n' | awk '$1 ~ /^lib/ { print $1 }')
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive \
  apt-get install -y -qq -o DPkg::Lock::Timeout=120 --no-install-recommends --no-upgrade $libraries >/dev/null
dpkg-deb --fsys-tarfile ./*.deb | tar -x ./usr/sbin/pgbouncer
$as_root install usr/sbin/pgbouncer /usr/local/bin/

#!/bin/sh
# Installs Debian's Chromium for the console's test, unless one is on PATH. Fails if it cannot.
set -eu
for name in chromium chromium-browser google-chrome; do
  if command -v "$name" >/dev/null; then exit 0; fi
done
command -v apt-get >/dev/null || { echo 'There is no apt-get to install Chromium with.' >&2; exit 1; }
as_root=
[ "$(id -u)" = 0 ] || as_root='sudo -n'
echo 'Installing Chromium with apt, for the test of the console. This is done once.' >&2
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive \
  apt-get install -y -qq -o DPkg::Lock::Timeout=120 --no-install-recommends chromium >/dev/null

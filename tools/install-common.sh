# Sourced by the scripts that take one program out of a Debian package. It ends the script if
# $program is on PATH. Otherwise it readies apt, sets $as_root and enters a folder for the download.
if command -v "$program" >/dev/null; then exit 0; fi
command -v apt-get >/dev/null || { echo "There is no apt-get to fetch $program with." >&2; exit 1; }
as_root=
[ "$(id -u)" = 0 ] || as_root='sudo -n'
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
$as_root apt-get update -qq

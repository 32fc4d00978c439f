#!/usr/bin/env bash
# Installs those of the named Debian packages that are missing.
# Usage: scripts/system.sh PACKAGE...
set -euo pipefail

if ! command -v apt-get >/dev/null; then
    echo "note: this system has no apt; it must provide the equivalents of: $*" >&2
    exit 0
fi
missing=()
for package in "$@"; do
    [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0
as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
echo "installing ${missing[*]}" >&2
# apt gives up when another apt is running, so runs of this script take turns.
exec 9</var/lib/apt
flock 9
"${as_root[@]}" apt-get -qq update 9<&-
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=600 install --no-install-recommends "${missing[@]}" >/dev/null 9<&-

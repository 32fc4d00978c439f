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
"${as_root[@]}" apt-get -qq update
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null

#!/usr/bin/env bash
# Installs the tools and real toolkits that the tests need, and runs all tests. Arguments go to the test programs.
# Usage: scripts/test.sh [FILTER] [--include-ignored]
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/system.sh g++ g++-11 g++-12 libclang-dev libibverbs-dev pkg-config cmake make ccache strace git \
    g++-aarch64-linux-gnu qemu-user-static
command -v python3 >/dev/null || scripts/system.sh python3-pip
scripts/toolkits.sh wheels-{13.0,13.0-math,12.9,11.8,skewed,old-nvjitlink} windows-{13.0,12.9} arm-13.0 \
    conda-{12.9,12.8-static,11.8} debian-11.8 driver-535 cuobjdump pathfinder sccache mold rust-1.88
# The packages that tests build are offline.
cargo fetch --quiet
cargo test --all-features -- "$@"

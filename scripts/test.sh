#!/usr/bin/env bash
# Installs the tools and real toolkits that the tests need, and runs all tests.
# Usage: scripts/test.sh [ARGUMENT...]    The arguments, such as a filter, go to the test programs.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/toolkits.sh --all
# The packages that tests build are offline.
cargo fetch --quiet

cargo test --all-features -- "$@"
cargo test --all-features --test real -- "$@"

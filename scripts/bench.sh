#!/usr/bin/env bash
# Times each feature beside its peers. All groups take 10 to 20 minutes on two cores.
# Usage: scripts/bench.sh [finding|linking|loading|compile-time|candle|small-kernels]...
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/system.sh g++ libclang-dev cmake make time
scripts/toolkits.sh wheels-{13.0,13.0-math,12.9} conda-12.9 pathfinder
cargo bench --quiet --all-features --bench peers -- "$@"
# Build scripts run without optimisation.
cargo bench --quiet --all-features --bench peers --profile dev -- "$@"

#!/usr/bin/env bash
# Builds and runs an example of example-sys. If no toolkit is installed, it uses NVIDIA's wheels from .toolkits/.
# Usage: scripts/example.sh [tree|fallback]
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/system.sh g++ libclang-dev
command -v python3 >/dev/null || scripts/system.sh python3-pip
# A variable that is set binds, so a broken one must reach the build and be reported there.
if ! report=$(cargo run --quiet --features cli -- find binary nvcc 2>&1) &&
    [ -z "${CUDA_PATH:-}${CUDA_HOME:-}${CUDA_ROOT:-}" ]; then
    echo "${report%%$'\n'*}; using NVIDIA's wheels" | sed 's/^error/note/' >&2
    scripts/toolkits.sh wheels-13.0
    export CUDA_PATH="$PWD/.toolkits/wheels-13.0"
fi
cargo run --manifest-path example-sys/Cargo.toml --example "${1:-tree}"

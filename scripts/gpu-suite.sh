#!/usr/bin/env bash
# Builds the GPU suite into DIR. Copy DIR to a Linux machine with a GPU and start DIR/run there; it needs no Rust.
# The kernels are for every major architecture, or for those in CUDAARCHS.
# Usage: scripts/gpu-suite.sh DIR
#        scripts/gpu-suite.sh --lint    checks the suite's Rust with rustfmt and clippy
set -euo pipefail
[ $# = 1 ] || {
    echo "usage: scripts/gpu-suite.sh DIR | --lint" >&2
    exit 2
}
dir=$(realpath --canonicalize-missing -- "$1")
cd "$(dirname "$0")/.."
toolkits=$PWD/.toolkits
suite=(--manifest-path gpu-suite/Cargo.toml)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
built=$CARGO_TARGET_DIR/debug

scripts/system.sh g++ libclang-dev
scripts/toolkits.sh wheels-13.0
# The suite uses the versions that the library is tested with.
cp Cargo.lock gpu-suite/Cargo.lock

if [ "$1" = --lint ]; then
    cargo fmt --all --check "${suite[@]}"
    CUDA_PATH=$toolkits/wheels-13.0 CUDAARCHS=80 cargo clippy --quiet "${suite[@]}" -- -D warnings
    exit
fi

if [ -n "$(ls -A "$dir" 2>/dev/null)" ] && [ ! -e "$dir/.gpu-suite" ]; then
    echo "error: $dir holds other files; name a new or empty directory" >&2
    exit 1
fi
scripts/toolkits.sh conda-12.9 cuobjdump candle-sources
export CUDAARCHS=${CUDAARCHS:-all-major}
unset CUDA_BUILD_KERNELS
mkdir -p "$dir"
touch "$dir/.gpu-suite"

# take SUBDIRECTORY PROGRAM... copies programs that Cargo has built.
take() {
    local program
    for program in "${@:2}"; do
        install -D --strip --target-directory "$dir/$1" "$built/$program"
    done
}

CUDA_PATH=$toolkits/conda-12.9 cargo build --quiet "${suite[@]}"
take cuda-12 linked embedded
take . machine
export CUDA_PATH=$toolkits/wheels-13.0
cargo build --quiet "${suite[@]}"
take cuda-13 linked embedded
# Every GPU but the oldest must compile this build's PTX, as it would if it were newer than the toolkit.
CUDAARCHS=75 cargo build --quiet "${suite[@]}"
take from-ptx linked embedded
cargo build --quiet --manifest-path example-sys/Cargo.toml --examples
take examples examples/{tree,fallback}
cargo build --quiet --all-features
take . cuda-build

rm -rf "$dir/sources"
install -D --mode 644 --target-directory "$dir/sources" gpu-suite/cuda/{squares,matmul}.cu
cp -r "$toolkits/candle-sources" "$dir/sources/candle"
install gpu-suite/{run,nvcc-for-cc} "$toolkits/cuobjdump/nvidia/cu13/bin/cuobjdump" "$dir"
echo "built $dir ($(du -sh "$dir" | cut -f1)); start $dir/run on a machine with a GPU"

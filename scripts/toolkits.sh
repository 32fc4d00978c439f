#!/usr/bin/env bash
# Installs real CUDA toolkits under .toolkits/ and leaves finished ones alone.
# Usage: scripts/toolkits.sh NAME...
set -euo pipefail
store="$(cd "$(dirname "$0")/.." && pwd)/.toolkits"

wheels() {
    python3 -m pip install --quiet --no-compile --disable-pip-version-check --target "$dir" "$@"
}

foreign_wheels() {
    wheels --only-binary=:all: --no-deps --platform "$@"
}

conda_packages() {
    local tool
    tool=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo "error: $name needs micromamba, mamba or conda on PATH" >&2
        exit 1
    }
    "$tool" create --yes --prefix "$dir" --override-channels --channel conda-forge "$@" >"$dir.log" 2>&1 || {
        cat "$dir.log" >&2
        exit 1
    }
}

# Unpacks packages of Debian 12's non-free area, with package lists of its own so that the system's stay as they are.
debian_packages() {
    local apt="$store/apt" mirror deb
    local options=(-qq -o "Dir::Etc::SourceList=$apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt/cache" -o APT::Sandbox::User=root)
    mkdir -p "$apt/lists/partial" "$apt/cache" "$dir"
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
    [ -n "$mirror" ] || {
        echo "error: $name needs apt with a Debian 12 (bookworm) source" >&2
        exit 1
    }
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm non-free" >"$apt/sources.list"
    apt-get "${options[@]}" update
    (cd "$dir" && apt-get "${options[@]}" download "$@")
    for deb in "$dir"/*.deb; do
        dpkg -x "$deb" "$dir"
        rm "$deb"
    done
}

install() {
    case "$name" in
    wheels-13.0) wheels 'cuda-toolkit[nvcc,cudart,cccl,nvrtc,crt,nvvm,culibos,nvjitlink,nvptxcompiler,nvtx]==13.0.2' ;;
    wheels-13.0-math)
        wheels --no-deps nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88 nvidia-cublas==13.1.0.3 \
            nvidia-cuda-cccl==13.0.85 nvidia-curand==10.4.0.35 nvidia-nccl-cu13==2.28.9
        ;;
    wheels-12.9)
        wheels nvidia-cuda-runtime-cu12==12.9.79 nvidia-cuda-nvcc-cu12==12.9.86 nvidia-cuda-nvrtc-cu12==12.9.86 \
            nvidia-cuda-cccl-cu12==12.9.27 nvidia-nvjitlink-cu12==12.9.86
        ;;
    wheels-11.8) wheels nvidia-cuda-{runtime,nvcc,nvrtc}-cu11==11.8.89 ;;
    # What pip makes of an unpinned NVVM and crt beside a pinned nvcc.
    wheels-skewed) wheels nvidia-cuda-nvcc==13.0.88 nvidia-cuda-runtime==13.0.96 nvidia-{nvvm,cuda-crt}==13.5.79 ;;
    wheels-old-nvjitlink)
        wheels nvidia-cuda-runtime-cu12==12.9.79 nvidia-cuda-nvrtc-cu12==12.9.86 nvidia-nvjitlink-cu12==12.4.127
        ;;
    windows-13.0)
        foreign_wheels win_amd64 nvidia-cuda-runtime==13.0.96 nvidia-{cuda-nvcc,cuda-crt,nvvm,cuda-nvrtc,nvjitlink}==13.0.88
        ;;
    windows-12.9) foreign_wheels win_amd64 nvidia-cuda-runtime-cu12==12.9.79 nvidia-cuda-{nvcc,nvrtc}-cu12==12.9.86 ;;
    arm-13.0)
        foreign_wheels manylinux2014_aarch64 nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88 \
            nvidia-cuda-{cccl,culibos}==13.0.85
        ;;
    conda-12.9)
        conda_packages cuda-version=12.9 cuda-nvcc-impl cuda-cudart-{static,dev} cuda-{driver,nvrtc,nvml}-dev
        ;;
    conda-12.8-static)
        conda_packages cuda-version=12.8 cuda-nvcc-impl cuda-cudart-{static,dev} cuda-driver-dev cuda-{nvrtc,cupti}-static \
            lib{cublas,curand,cusparse,cufft,cusolver,nvjitlink,npp,nvjpeg,cufile}-static cuda-cuxxfilt
        ;;
    conda-11.8) conda_packages cudatoolkit=11.8 ;;
    debian-11.8) debian_packages nvidia-cuda-toolkit nvidia-cuda-dev libcudart11.0 libnvrtc11.2 libnvrtc-builtins11.8 ;;
    driver-535) debian_packages libcuda1 ;;
    cuobjdump) wheels nvidia-cuda-cuobjdump==13.2.86 ;;
    sccache | mold) conda_packages "$name" ;;
    pathfinder) wheels cuda-pathfinder==1.10.2 ;;
    # The oldest supported Rust, with the standard library for the two foreign targets.
    rust-1.88) conda_packages rust=1.88 rust-std-{x86_64-pc-windows-msvc,aarch64-unknown-linux-gnu}=1.88 ;;
    *)
        echo "error: unknown toolkit $name" >&2
        exit 2
        ;;
    esac
}

mkdir -p "$store"
for name in "$@"; do
    dir="$store/$name"
    [ -e "$dir.done" ] && continue
    echo "installing $name into .toolkits" >&2
    rm -rf "$dir"
    PIP_ROOT_USER_ACTION=ignore install
    touch "$dir.done"
done

# shellcheck shell=bash
# machine.rs runs this in a new mount namespace. It takes the machine's driver and toolkits out of
# that namespace, prints "hidden", and waits for its input to end. With nothing to hide it only exits.
set -euo pipefail
shopt -s nullglob

libraries=(/usr/{lib,lib64,lib/*-linux-gnu,lib/wsl/lib,local/lib}/lib{cuda,cublas,cudnn,cufft,cufile,cuinj,culibos,cupti,curand,cusolver,cusparse,cutensor,nccl,npp,nvblas,nvidia-,nvinfer,nvJitLink,nvjpeg,nvrtc,nvToolsExt,nvvm}*)
headers=(/usr/include{,/*-linux-gnu}/{cuda,cublas,cudnn,cufft,curand,cusolver,cusparse,cutensor,nccl,NvInfer,nvml,nvrtc}*)
others=(/{opt,usr/local,usr/lib}/{cuda,nvidia}* /usr/lib/*-linux-gnu/nvidia* /usr/{lib,lib/*,share}/pkgconfig/cuda*)
mapfile -t programs < <(type -aP nvcc ptxas nvlink nvidia-smi)
files=("${libraries[@]}" "${headers[@]}" "${others[@]}" "${programs[@]}")
[ ${#files[@]} -gt 0 ] || exit 0

# The layers live in memory. The overlays keep them once this mount is gone again.
layers=/mnt
mount -t tmpfs layers $layers

# Tests lay files of their own over /usr and /etc, which the kernel refuses if either has a mount
# below it. So those two are covered whole.
declare -A covered=()
mapfile -t parents < <(dirname "${files[@]}" | xargs -d '\n' realpath)
mapfile -t paths < <(for index in "${!files[@]}"; do echo "${parents[index]}/${files[index]##*/}"; done | sort -u)
for path in "${paths[@]}"; do
    parent=${path%/*}
    # This fails for a file in a directory that is already hidden.
    mkdir -p "$layers$parent" 2>/dev/null || continue
    # In an overlay, this device stands for a deleted file.
    mknod "$layers$path" c 0 0
    if [[ $path = /usr/* ]]; then
        covered[/usr]=1
    else
        covered[$parent]=1
    fi
done

cover() {
    mount -t overlay -o "lowerdir=$layers$1:$1" hidden "$1"
}
for dir in "${!covered[@]}"; do
    cover "$dir"
done
mkdir -p $layers/etc
/sbin/ldconfig -X --ignore-aux-cache -C $layers/etc/ld.so.cache 2>/dev/null
cover /etc
umount --lazy $layers

echo hidden
cat

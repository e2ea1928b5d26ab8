# Finds or installs libtorch, and tells cargo where it is.
# shellcheck shell=bash

# The release that the tch crate in Cargo.toml is built against.
torch_version=2.11.0
torch_home=${cache:?source this from setup.sh}/torch-$torch_version
# conda-forge has no build of that release. tch builds against the next one too.
conda_torch_version=2.12.1
# MKL exists only for x86.
if [[ $(uname -m) == x86_64 ]]; then conda_build="cpu_mkl*"; else conda_build="cpu_generic*"; fi
conda_libtorch="libtorch=$conda_torch_version=$conda_build"

wants_cuda() {
    case ${OUTPLY_CUDA:-} in
        1) true ;;
        0) false ;;
        "") [[ -e /proc/driver/nvidia || $(PATH=$PATH:/sbin ldconfig -p 2>/dev/null) == *libcuda.so.1* ]] ;;
        *) die "OUTPLY_CUDA is $OUTPLY_CUDA; set it to 1 or 0, or unset it to follow the NVIDIA driver" ;;
    esac
}

set_up_libtorch() {
    local fault
    if [[ -n ${LIBTORCH:-} ]]; then
        libtorch=$LIBTORCH
        fault=$(libtorch_fault "$libtorch")
        [[ -z $fault ]] || die "LIBTORCH=$libtorch $fault; unset it, or name libtorch $torch_version"
    else
        # Cargo would prefer even an empty variable to its configuration.
        unset LIBTORCH
        ensure libtorch "torch==$torch_version"
    fi
    configure_cargo LIBTORCH "$libtorch"
}

# Prints why a directory cannot serve as libtorch, or nothing if it can.
libtorch_fault() {
    local header=$1/include/torch/headeronly/version.h version links
    [[ -f $header ]] || header=$1/include/torch/csrc/api/include/torch/version.h
    version=$(awk '/^#define TORCH_VERSION_M(AJ|IN)OR/ { printf "%s.", $3 }' "$header" 2>/dev/null) || true
    if [[ $1 != /* ]]; then
        echo "is not an absolute path"
    elif [[ $1 == *[\"\\,:]* ]]; then
        echo 'has one of " \ , : in its path, which the linker cannot take'
    elif [[ -z $version || ! -f $1/lib/libtorch.so ]]; then
        echo "does not hold libtorch's lib and include directories"
    elif [[ $torch_version != "$version"* ]] && { wants_cuda || [[ $conda_torch_version != "$version"* ]]; }; then
        echo "is libtorch ${version%.}"
    elif ! links=$(ldd "$1/lib/libtorch_cpu.so" 2>&1) || [[ $links == *"not found"* ]]; then
        echo "is incomplete (see ldd lib/libtorch_cpu.so)"
    fi
}

# Sets $libtorch. The last choice comes first, since another path means another build.
have_libtorch() {
    local finder
    for finder in configured_libtorch cached_libtorch pythons_libtorch cpu_libtorch condas_libtorch; do
        libtorch=$("$finder")
        if wants_cuda && [[ ! -f $libtorch/lib/libtorch_cuda.so ]]; then continue; fi
        [[ -n $(libtorch_fault "$libtorch") ]] || return 0
    done
    return 1
}

configured_libtorch() { configured LIBTORCH; }

cached_libtorch() { echo "$torch_home/torch"; }

cpu_libtorch() { echo "$torch_home-cpu/torch"; }

condas_libtorch() { ! have_conda_package "$conda_libtorch" || conda_prefix "$conda_libtorch"; }

pythons_libtorch() {
    python3 -c 'import importlib.util as u; print(*u.find_spec("torch").submodule_search_locations)' \
        2>/dev/null || true
}

install_libtorch() {
    [[ $cache != *[\"\\,:]* ]] || die "$cache $(libtorch_fault "$cache"); set XDG_CACHE_HOME"
    if wants_cuda; then
        install_wheel "$torch_home" 10500 "with CUDA (about 2.7 GB to download, 4.7 GB on disk)" "$1"
    elif have_program micromamba; then
        install_conda "$conda_libtorch" libtorch
    else
        install_wheel "$torch_home-cpu" 2000 "for the CPU (about 200 MB to download)" \
            --index-url "${OUTPLY_TORCH_INDEX:-https://download.pytorch.org/whl/cpu}" "$1"
    fi
}

# Usage: install_wheel HOME MEGABYTES DESCRIPTION PIP_ARGUMENT...
# Everything goes to a directory beside the final one, so an install that is cut off never counts.
install_wheel() {
    local partial=$1.partial downloads=$1.downloads free
    ensure pip pip
    rm -rf "$partial" "$1"
    mkdir -p "$partial/tmp" "$downloads"
    free=$(($(df --output=avail --block-size=1M "$cache" | tail -n 1) + $(du -sm "$downloads" | cut -f 1)))
    ((free >= $2)) || die "libtorch needs $2 MB while it installs, and $cache has $free MB;" \
        "free some, point XDG_CACHE_HOME at a larger disk, or set LIBTORCH"
    say "installing libtorch $torch_version $3 into $1"
    # pip unpacks into TMPDIR first, and /tmp is often too small for that.
    TMPDIR=$partial/tmp python3 "${pip:?}" install --disable-pip-version-check --no-compile \
        --no-warn-conflicts --cache-dir "$downloads" --target "$partial/packages" "${@:4}" ||
        die "pip could not install torch; mend the cause above and run this again." \
            "With micromamba on PATH, a libtorch without CUDA comes from conda-forge instead"
    mv "$partial/packages" "$1"
    rm -rf "$partial" "$downloads"
}

# Sets $torch_packages to a folder from which Python's tests and mypy can import PyTorch.
# shellcheck disable=SC2034
set_up_pytorch() {
    torch_packages=${libtorch%/*}
    [[ $libtorch == "$(condas_libtorch)" ]] || return 0
    local python packages
    python=$(python3 -c 'import sys; print(*sys.version_info[:2], sep=".")')
    packages="pytorch=$conda_torch_version=$conda_build python=$python"
    ensure conda_package "$packages" PyTorch
    torch_packages=$(conda_prefix "$packages")/lib/python$python/site-packages
    # Its libraries find each other only from conda's own Python, which the tests do not use.
    export OUTPLY_TEST_LIBRARIES=${torch_packages%/python*}
}

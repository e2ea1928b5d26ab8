# Programs from conda-forge, each in an environment of its own below $cache/conda.
# shellcheck shell=bash
: "${cache:?source this from setup.sh}"

conda_prefix() { echo "$cache/conda/${1//[^[:alnum:].]/-}"; }

# An environment holds its own path and cannot be renamed into place, so a mark says it is whole.
have_conda_package() { [[ -f $(conda_prefix "$1")/.complete ]]; }
install_conda_package() { install_conda "$@"; }

# Usage: have_conda PACKAGE PROGRAM   A copy in the cache is put on PATH.
have_conda() {
    have_program "$2" && return
    have_conda_package "$1" || return 1
    PATH=$PATH:$(conda_prefix "$1")/bin
    have_program "$2"
}

install_conda() {
    have_program micromamba ||
        die "$2 is missing; install micromamba, which fetches $1 from conda-forge, or put $2 on PATH"
    local prefix size packages
    read -ra packages <<<"$1"
    prefix=$(conda_prefix "$1")
    local create=(micromamba create --yes --root-prefix "$cache/micromamba" --prefix "$prefix")
    create+=(--override-channels --channel conda-forge "${packages[@]}")
    rm -rf "$prefix"
    size=$("${create[@]}" --dry-run | sed -n 's/.*Total download: *//p') ||
        die "micromamba cannot find $1 on conda-forge; check its name and the network"
    say "installing $1 into $prefix (${size:-nothing} to download)"
    "${create[@]}" --quiet || die "micromamba could not install $1"
    touch "$prefix/.complete"
}

#!/usr/bin/env bash
# Usage: scripts/setup.sh build|test|ci [COMMAND...]
#
# Installs what the group lacks (libtorch, and its lines of tools.txt), then runs COMMAND with those
# tools on PATH. When nothing is missing it prints nothing and uses no network.
set -euo pipefail
shopt -s extglob

root=$(cd "$(dirname "$0")/.." && pwd)
# The same rule as in crates/uci/src/client/locate.rs, where the binary looks for Stockfish.
if [[ ${XDG_CACHE_HOME:-} == /* ]]; then
    cache=${XDG_CACHE_HOME%/}/outply
else
    cache=${HOME:?set HOME or XDG_CACHE_HOME}/.cache/outply
fi

say() { echo "setup: $*" >&2; }
die() { say "error: $*" && exit 1; }
have_program() { command -v "$1" >/dev/null; }

# Checkouts share the cache, so one set-up at a time writes to it.
lock_cache() {
    [[ -z ${lock:-} ]] || return 0
    { mkdir -p "$cache" && [[ -w $cache ]]; } ||
        die "cannot write to $cache; point XDG_CACHE_HOME at a directory of yours"
    exec {lock}>"$cache/.lock"
    flock --nonblock "$lock" || { say "waiting for another set-up" && flock "$lock"; }
}

# Usage: ensure SOURCE ARGUMENT...   Calls install_SOURCE unless have_SOURCE holds.
ensure() {
    "have_$1" "${@:2}" && return
    lock_cache
    "have_$1" "${@:2}" && return
    "install_$1" "${@:2}" >&2 </dev/null
    hash -r
    "have_$1" "${@:2}" || die "$2 was installed, but ${3:-it} cannot be found or used"
}

cargo_config=$root/.cargo/config.toml

configured() {
    [[ ! -f $cargo_config ]] || sed -n "s/^$1 *= *\"\(.*\)\".*/\1/p" "$cargo_config"
}

# Usage: configure_cargo VARIABLE FOLDER   Keeps whatever else the user has put in the file.
configure_cargo() {
    [[ $(configured "$1") != "$2" ]] || return 0
    mkdir -p "$(dirname "$cargo_config")"
    touch "$cargo_config"
    NAME=$1 ENTRY="$1 = \"$2\"" awk '
        $0 ~ "^" ENVIRON["NAME"] " *=" { next }
        { print }
        /^\[env\]/ { print ENVIRON["ENTRY"]; written = 1 }
        END { if (!written) print "[env]\n" ENVIRON["ENTRY"] }
    ' "$cargo_config" >"$cargo_config.$$"
    mv "$cargo_config.$$" "$cargo_config"
    say "building against $2"
}

# shellcheck source=setup/debian.sh
source "$root/scripts/setup/debian.sh"
# shellcheck source=setup/conda.sh
source "$root/scripts/setup/conda.sh"
# shellcheck source=setup/pypi.sh
source "$root/scripts/setup/pypi.sh"
# shellcheck source=setup/npm.sh
source "$root/scripts/setup/npm.sh"
# shellcheck source=setup/libtorch.sh
source "$root/scripts/setup/libtorch.sh"

case ${1:-} in
    build) groups=" build " ;;
    test) groups=" build test " ;;
    ci) groups=" build test ci " ;;
    *) echo "usage: $0 build|test|ci [COMMAND...]" >&2 && exit 2 ;;
esac
shift

[[ $(uname -s) == Linux ]] || die "outply runs on Linux only"
PATH=$PATH:/usr/games:/usr/sbin:${CARGO_HOME:-${HOME:-}/.cargo}/bin:$venv/bin
if (($#)) && ! have_program "$1"; then
    die "$1 is not installed; outply needs Rust 1.95 or newer and Python 3.10 or newer"
fi

line=0
requirements=() bare=()
while read -r group source package program; do
    line=$((line + 1))
    case $group/$source/${program:+named} in
        \#* | //) continue ;;
        @(build|test|ci)/@(debian/named|system/named|conda/named|npm/named|pypi/|bare/)) ;;
        *) die "scripts/tools.txt:$line: write GROUP SOURCE PACKAGE PROGRAM, as its header says" ;;
    esac
    [[ $groups == *" $group "* ]] || continue
    if [[ $source == pypi ]]; then
        requirements+=("$package")
    elif [[ $source == bare ]]; then
        bare+=("$package")
    elif [[ $source == npm ]]; then
        set_up_npm "$package" "$program"
    else
        ensure "$source" "$package" "$program"
    fi
done < <(tr -d '\r' <"$root/scripts/tools.txt" && echo)

set_up_libtorch
if ((${#requirements[@]})) && [[ -z ${OUTPLY_TEST_PYTHON:-} ]]; then
    ensure pypi "${requirements[@]}"
    ((${#bare[@]} == 0)) || ensure bare "${bare[@]}"
    export OUTPLY_TEST_PYTHON=$venv/bin/python
    # pip was told to compile nothing. What the tests import is compiled once, and kept here.
    export PYTHONPYCACHEPREFIX=$venv/bytecode
    unset PYTHONDONTWRITEBYTECODE
fi
if [[ $groups == *" test "* ]]; then
    set_up_pytorch
    export OUTPLY_TEST_TORCH=$torch_packages
fi

[[ -z ${lock:-} ]] || exec {lock}>&-
exec "$@"

# Debian packages. Root installs them; anyone else gets them unpacked into $cache/PACKAGE.
# shellcheck shell=bash
: "${cache:?source this from setup.sh}"

apt_options=(--quiet --quiet --option DPkg::Lock::Timeout=300)
if ((EUID)); then
    # The system's package lists may be stale or absent, and only root can refresh them.
    apt_options+=(--option "Dir::State::Lists=$cache/apt/lists" --option "Dir::Cache=$cache/apt")
    apt_options+=(--option Debug::NoLocking=true)
fi

# Usage: have_debian PACKAGE PROGRAM   A copy in the cache is put on PATH.
have_debian() {
    have_program "$2" && return
    local prefix=$cache/$1 directory
    [[ -d $prefix ]] || return 1
    PATH=$PATH:$prefix/usr/bin:$prefix/usr/games:$prefix/usr/sbin
    for directory in "$prefix"/usr/lib/*-linux-gnu; do
        [[ ! -d $directory ]] || export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$directory
    done
    have_program "$2"
}

have_system() { have_program "$2"; }

install_debian() {
    if ((EUID)); then unpack_debian "$@"; else install_system "$@"; fi
}

install_system() {
    need_apt "$@"
    ((EUID == 0)) || die "$2 is missing, and only root can install it: sudo apt-get install $1"
    announce_debian "$1" "the system"
    DEBIAN_FRONTEND=noninteractive apt_install "$1" || die "apt-get could not install $1"
}

unpack_debian() {
    local partial=$cache/$1.partial archive
    need_apt "$@"
    rm -rf "$partial" "${cache:?}/$1" "$cache/apt/archives"
    mkdir -p "$partial" "$cache"/apt/{lists,archives}/partial
    announce_debian "$1" "$cache/$1"
    apt_install --download-only "$1" || die "apt-get could not download $1"
    for archive in "$cache"/apt/archives/*.deb; do
        dpkg-deb --extract "$archive" "$partial"
    done
    mv "$partial" "$cache/$1"
    rm -rf "$cache/apt/archives"
}

need_apt() {
    have_program apt-get ||
        die "$2 is missing; install $1 with this system's package manager, or put $2 on PATH"
}

apt_install() {
    apt-get "${apt_options[@]}" install --yes --reinstall --no-install-recommends "$@"
}

# Usage: announce_debian PACKAGE DESTINATION
announce_debian() {
    if [[ -z ${apt_updated:-} ]]; then
        say "refreshing Debian's package lists (about 10 MB to download)"
        # One unreachable repository is no reason to stop: the package may be in another.
        apt-get "${apt_options[@]}" update || true
        apt_updated=yes
    fi
    local size
    size=$(apt_install --print-uris "$1" | awk '/^\047/ { n += $3 } END { printf "%.1f", n / 1e6 }') ||
        die "apt-get cannot find $1; check the network and the package sources"
    say "installing $1 into $2 ($size MB to download)"
}

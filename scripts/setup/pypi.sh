# Python packages for tests and lints, in one virtual environment.
# shellcheck shell=bash
venv=${cache:?source this from setup.sh}/venv

# Usage: have_pypi REQUIREMENT...   A requirement is listed only once pip has finished with it.
have_pypi() {
    [[ -f $venv/installed.txt ]] && "$venv/bin/python" -c '' 2>/dev/null || return 1
    local requirement
    for requirement; do
        grep --quiet --line-regexp --fixed-strings "$requirement" "$venv/installed.txt" || return 1
    done
}

install_pypi() {
    ensure pip pip
    # Debian ships the pip of a virtual environment apart from Python, so this one has none.
    have_pypi || python3 -m venv --clear --without-pip "$venv"
    rm -f "$venv/installed.txt"
    pip_install "$@"
    printf '%s\n' "$@" >"$venv/installed.txt"
}

have_bare() { have_pypi "$@"; }

install_bare() {
    pip_install --no-deps "$@"
    printf '%s\n' "$@" >>"$venv/installed.txt"
}

pip_install() {
    ensure pip pip
    say "installing $* into $venv (pip prints each download's size)"
    "$venv/bin/python" "$pip" install --disable-pip-version-check --no-compile --progress-bar off "$@" ||
        die "pip could not install $*; mend the cause above and run this again"
}

# The system's pip only fetches a newer one. Debian 12's discards PyTorch's dependencies on PyTorch's own index,
# over the spelling of their names, and Ubuntu 22.04's cannot install into another environment.
pip=$cache/pip/pip
have_pip() { python3 "$pip" --version &>/dev/null; }

install_pip() {
    have_program python3 || die "python3 is missing; install Python 3.10 or newer"
    python3 -m pip --version &>/dev/null || install_system python3-pip pip
    say "installing pip into $cache/pip (2 MB to download)"
    rm -rf "$cache/pip" "$cache/pip.partial"
    python3 -m pip install --quiet --disable-pip-version-check --target "$cache/pip.partial" "pip>=25" ||
        die "pip could not fetch a newer pip; mend the cause above and run this again"
    mv "$cache/pip.partial" "$cache/pip"
}

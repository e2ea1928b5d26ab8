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
    local options=()
    have_program python3 || die "python3 is missing; install Python 3.10 or newer"
    # Debian ships venv's own pip apart from Python. Without it, the system's pip does the work.
    if ! python3 -c 'import ensurepip' 2>/dev/null; then
        ensure pip python3-pip pip
        options=(--without-pip)
    fi
    have_pypi || python3 -m venv --clear "${options[@]}" "$venv"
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
    local pip=("$venv/bin/python" -m pip)
    "${pip[@]}" --version &>/dev/null || pip=(python3 -m pip --python "$venv/bin/python")
    say "installing $* into $venv (pip prints each download's size)"
    "${pip[@]}" install --disable-pip-version-check --no-compile --progress-bar off "$@" ||
        die "pip could not install $*; mend the cause above and run this again"
}

have_pip() { python3 -m pip --version >/dev/null 2>&1; }
install_pip() { install_system "$@"; }

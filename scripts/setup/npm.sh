# Packages of the npm registry that are built into the dashboard. Node.js is not needed.
# shellcheck shell=bash

# Usage: set_up_npm [@SCOPE/]NAME@VERSION SHA256
# Tells cargo where the package is, in the variable of its name in capitals, unless that is set already.
set_up_npm() {
    local folder=${1#*/} variable
    variable=${folder%@*}
    variable=${variable^^}
    [[ -z ${!variable:-} ]] || return 0
    ensure npm "$@"
    configure_cargo "$variable" "${cache:?source this from setup.sh}/npm/$folder"
}

have_npm() { [[ -d $cache/npm/${1#*/} ]]; }

install_npm() {
    local folder=${1#*/} registry=${npm_config_registry:-https://registry.npmjs.org} partial=$cache/npm/partial
    local name=${folder%@*} url=${registry%/}/${1%@*}/-/${folder/@/-}.tgz
    rm -rf "$partial"
    mkdir -p "$partial"
    say "installing $1 into $cache/npm"
    { curl --fail --silent --show-error --location --retry 3 --output "$partial/archive" "$url" &&
        sha256sum --check --status <<<"$2  $partial/archive"; } ||
        die "cannot get $url with the SHA-256 $2; set npm_config_registry to a mirror," \
            "or ${name^^} to a folder that holds the unpacked package"
    tar --extract --gzip --no-same-owner --file "$partial/archive" --directory "$partial"
    mv "$partial/package" "$cache/npm/$folder"
    rm -rf "$partial"
}

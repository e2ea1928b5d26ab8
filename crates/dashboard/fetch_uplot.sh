#!/usr/bin/env bash
# Usage: fetch_uplot.sh FOLDER
#
# Unpacks uPlot's npm package there. The package is downloaded once, into the set-up's cache.
set -euo pipefail

package=uplot-1.6.32.tgz
sha256=4b8a8191e425658e3ea8c8c1314b0fc679c861ee3a1af2b20c7b16ba50b5133d
cache=${XDG_CACHE_HOME:-$HOME/.cache}/outply
url=${npm_config_registry:-https://registry.npmjs.org}
url=${url%/}/uplot/-/$package

is_whole() { sha256sum --check --status <<<"$sha256  $1" 2>/dev/null; }

if ! is_whole "$cache/$package"; then
    if ! curl --fail --silent --show-error --location --retry 3 --output "$1/$package" "$url" ||
        ! is_whole "$1/$package"; then
        echo "cannot get $url with the SHA-256 $sha256; install curl, set npm_config_registry to a" \
            "mirror, or put the file in $cache" >&2
        exit 1
    fi
    mkdir -p "$cache"
    mv "$1/$package" "$cache/$package"
fi
tar --extract --gzip --no-same-owner --file "$cache/$package" --directory "$1" --strip-components 2 \
    package/dist/uPlot.iife.min.js package/dist/uPlot.min.css

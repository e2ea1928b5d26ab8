#!/usr/bin/env bash
# Runs every static check, the quick ones first. `make lint` installs the tools and calls this.
set -euo pipefail
cd "$(dirname "$0")/.."

read -ra cargo <<<"${CARGO:-cargo}"
python=${OUTPLY_TEST_PYTHON:?run this through make lint}
failed=()

check() {
    echo "== $1" >&2
    "${@:2}" || failed+=("$1")
}

mapfile -t scripts < <(git ls-files --cached --others --exclude-standard '*.sh' .ci/run)

check rustfmt "${cargo[@]}" fmt --all --check
# cargo fmt does not look inside the macro that registers the designs.
check "rustfmt of designs" rustfmt --check --edition 2024 crates/model/src/designs/*/mod.rs
check shellcheck shellcheck --external-sources --source-path=SCRIPTDIR "${scripts[@]}"
check "ruff check" "$python" -m ruff check
check "ruff format" "$python" -m ruff format --check
check mypy env PYTHONPATH="${OUTPLY_TEST_TORCH:?}" "$python" -m mypy
check architecture "$python" scripts/check_architecture.py
# In the tests' profile, so that both share build scripts, macros and the C++ shim around libtorch.
check clippy "${cargo[@]}" clippy --workspace --all-targets -- -D warnings
check "clippy without libtorch" "${cargo[@]}" clippy --package outply --no-default-features --features standalone -- -D warnings

if ((${#failed[@]})); then
    printf 'failed: %s\n' "${failed[@]}" >&2
    exit 1
fi

# Each target first installs what it lacks. See docs/setup.md.
CARGO ?= cargo
OUTPLY := $(or $(CARGO_TARGET_DIR),target)/release/outply

.PHONY: build train test lint wheel

build:
	@scripts/setup.sh build $(CARGO) build --release --package outply

# For example: make train ARGS="--minutes 2 --seed 7"
train: build
	@"$(OUTPLY)" train $(ARGS)

# ARGS go to the test harness. For example: make test ARGS=--include-ignored
test:
	@scripts/setup.sh test python3 -m unittest discover --start-directory scripts/tests
	@scripts/setup.sh test $(CARGO) test --release --workspace --no-fail-fast -- $(ARGS)

lint:
	@CARGO="$(CARGO)" scripts/setup.sh ci scripts/lint.sh

wheel: build
	@python3 -m pip wheel --no-deps --wheel-dir dist ./packaging

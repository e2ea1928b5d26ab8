# Each target first installs what it lacks. See docs/setup.md.
CARGO ?= cargo
OUTPLY := $(or $(CARGO_TARGET_DIR),target)/release/outply

.PHONY: build outply worker train test lint wheel

build: outply worker

outply:
	@scripts/setup.sh build $(CARGO) build --release --package outply

# It needs no libtorch, so it installs nothing.
worker:
	@$(CARGO) build --release --package outply-worker --features standalone

# For example: make train ARGS="--minutes 2 --seed 7"
train: outply
	@"$(OUTPLY)" train $(ARGS)

# ARGS go to the test harness. For example: make test ARGS=--include-ignored
test: worker
	@scripts/setup.sh test python3 -m unittest discover --start-directory scripts/tests
	@scripts/setup.sh test $(CARGO) test --release --workspace --no-fail-fast -- $(ARGS)

lint:
	@CARGO="$(CARGO)" scripts/setup.sh ci scripts/lint.sh

# A wheel runs on PyPI's PyTorch, so it is built against that.
wheel: export OUTPLY_CUDA = 1
wheel: build
	@python3 -m pip wheel --no-deps --wheel-dir dist ./packaging

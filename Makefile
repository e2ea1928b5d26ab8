# Each target first installs what it lacks. See docs/setup.md.
CARGO ?= cargo
# The tests use `dev`, which is quicker to build.
PROFILE := release
BUILT = $(or $(CARGO_TARGET_DIR),target)/$(PROFILE:dev=debug)

.PHONY: build outply worker python train test lint wheel

build: outply worker python

outply:
	@scripts/setup.sh build $(CARGO) build --profile $(PROFILE) --package outply

# It needs no libtorch, so it installs nothing. Its symbols would be a third of the file.
worker:
	@$(CARGO) rustc --profile $(PROFILE) --package outply --bin outply-worker \
		--no-default-features --features standalone -- -C strip=symbols

# The Rust core of the Python package, in the place where `import outply` finds it.
python:
	@$(CARGO) build --profile $(PROFILE) --package outply-python
	@install "$(BUILT)/liboutply_core.so" python/outply/_core.abi3.so

# For example: make train ARGS="--minutes 2 --seed 7"
train: outply
	@"$(BUILT)/outply" train $(ARGS)

# ARGS go to the test harness. For example: make test ARGS=--include-ignored
test:
	@$(MAKE) --no-print-directory worker python PROFILE=dev
	@scripts/setup.sh test python3 -m unittest discover --start-directory scripts/tests
	@scripts/setup.sh test $(CARGO) test --workspace --no-fail-fast -- $(ARGS)

lint:
	@CARGO="$(CARGO)" scripts/setup.sh ci scripts/lint.sh

# A wheel runs on PyPI's PyTorch, so it is built against that.
wheel: export OUTPLY_CUDA = 1
wheel: build
	@python3 -m pip wheel --no-deps --wheel-dir dist ./packaging

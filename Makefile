PYTHON ?= python3
BIN := .venv/bin
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo --preserve-env)

export OMP_NUM_THREADS ?= 1
export OPENBLAS_NUM_THREADS ?= 1

.PHONY: run test test-image lint bench

run: .venv/run.stamp
	$(BIN)/catlab serve $(ARGS)

test: .venv/dev.stamp node_modules/.package-lock.json
	bash .ci/install-programs
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

# Apart from `test`, since it needs root. Root must leave no files in the checkout.
test-image: .venv/dev.stamp
	bash .ci/install-programs buildah debootstrap
	$(AS_ROOT) $(BIN)/python -B -m pytest -p no:cacheprovider -m image tests/browser/test_image.py

lint: .venv/dev.stamp node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy -p catlab
	npm run lint
	npm run types

bench: .venv/dev.stamp
	$(BIN)/python -m benchmarks.scaling $(ARGS)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/run.stamp: uv.lock | $(BIN)/uv
	$(BIN)/uv sync --frozen --inexact --no-dev --compile-bytecode
	touch $@

.venv/dev.stamp: uv.lock | $(BIN)/uv
	$(BIN)/uv sync --frozen --inexact --compile-bytecode
	touch $@

node_modules/.package-lock.json: package-lock.json
	command -v npm >/dev/null || bash .ci/install-programs
	npm ci

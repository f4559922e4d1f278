PYTHON ?= python3
BIN := .venv/bin

export OMP_NUM_THREADS ?= 1
export OPENBLAS_NUM_THREADS ?= 1

.PHONY: run test lint bench

run: .venv/run.stamp
	$(BIN)/catlab serve $(ARGS)

test: .venv/dev.stamp node_modules/.package-lock.json
	bash .ci/install-programs
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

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

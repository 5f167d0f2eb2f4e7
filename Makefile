# Each target does its own set-up, in .venv. Python 3.11 or newer is all that they need.
PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test field lint bench

demo: .venv/core
	$(BIN)/nightmap demo

test: .venv/dev
	$(BIN)/python -m pytest -n auto --ignore tests/field $(ARGS)

# The slower checks against real software. .ci/run lists the Debian packages that they need.
field: .venv/dev
	$(BIN)/python -m pytest -n auto tests/field $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench
	$(BIN)/python -m benchmarks $(ARGS)

.venv/core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev .venv/bench: .venv/%: .venv/core
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

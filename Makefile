# Each target does its own set-up, in .venv. Python 3.11 or newer is all that they need.
PYTHON ?= python3
BIN = .venv/bin

# The tests spend about half their time waiting for servers, so two run on each core.
WORKERS ?= $(shell $(PYTHON) -c 'import os; print(min(2 * os.cpu_count(), 16))')

.PHONY: demo test field lint bench compiled

demo: .venv/core
	$(BIN)/nightmap demo

test: compiled
	$(BIN)/python -m pytest -n $(WORKERS) --ignore tests/field $(ARGS)

# The slower checks against real software. .ci/run lists the Debian packages that they need.
field: compiled
	$(BIN)/python -m pytest -n $(WORKERS) tests/field $(ARGS)

# Under PYTHONDONTWRITEBYTECODE, each command that a test starts would compile the package again.
compiled: .venv/dev
	$(BIN)/python -m compileall -q crawler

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

PYTHON ?= python3
BIN := .venv/bin
PORT ?= 4318

.PHONY: demo test lint

demo: .venv/.installed
	$(BIN)/turnwatch demo --port $(PORT)

test: .venv/.installed-dev
	@# Many tests start a process, which would otherwise compile the source again where Python writes no bytecode.
	$(BIN)/python -m compileall -q monitor judges exporters
	@# A third of the tests' time is waiting for other processes, so three workers keep two cores busy.
	$(BIN)/pytest -n 3 --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/.installed

PYTHON ?= python3
BIN := .venv/bin
PIN := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml

.PHONY: run test lint pins

# For example: make run ARGS="--port 9000 --data ./data"
run: .venv/run.stamp
	exec $(BIN)/facecca serve $(ARGS)

test: .venv/dev.stamp
	$(BIN)/pytest $(ARGS)

lint: .venv/dev.stamp
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy

# Needs uv. ARGS=--upgrade moves every pin to its newest version.
pins:
	$(PIN) $(ARGS) --extra postgres -o requirements.txt
	$(PIN) $(ARGS) --all-extras --group dev -c requirements.txt -o requirements-dev.txt

.venv/run.stamp: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --requirement $< --editable .
	touch $@

.venv/dev.stamp: requirements-dev.txt .venv/run.stamp
	$(BIN)/pip install --quiet --no-deps --requirement $<
	touch $@

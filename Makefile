PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PORT ?= 8000

.PHONY: demo install test lint bench pins

demo: $(VENV)/installed
	$(BIN)/veritas demo --port $(PORT)

install: $(VENV)/installed

# With SERVICES=1 the tests start PostgreSQL and Redis, and run on those.
test: $(VENV)/installed-dev
	TEST_SERVICES=$(SERVICES) $(BIN)/pytest -n 2 --dist loadfile

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	VERITAS_HOME=$(VENV)/lint-home $(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-dev .venv-peers/installed
	$(BIN)/python -m benchmarks.scale

pins: $(VENV)/installed
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements.txt
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --extra dev -c requirements.txt pyproject.toml -o requirements-dev.txt

$(VENV)/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -r requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

# What the benchmarks compare us with. It has an environment of its own, for its other pins.
.venv-peers/installed:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet mlflow scikit-learn shap
	touch $@

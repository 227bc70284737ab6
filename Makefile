# Each target sets up .venv first, with the versions in constraints.txt.

PYTHON ?= $(firstword $(shell for p in python3.15 python3 python; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null && echo $$p && break; done))
VENV ?= .venv
BIN := $(VENV)/bin
# pip must not use stdin or stdout, which the demo reads and writes.
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt </dev/null >&2

.PHONY: demo install test lint bench crashes pins
.SILENT:

demo: $(VENV)/.run  # make demo FILES="chat.json poems.txt"
	$(BIN)/mimic demo $(FILES)

install: $(VENV)/.run
	echo "The command is $(BIN)/mimic."

test: $(VENV)/.dev
	$(BIN)/pytest --quiet --numprocesses auto $(TESTS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/deptry .

bench: $(VENV)/.cobe  # make bench CORPUS=chat.jsonl
	$(BIN)/python -m benchmarks.speed $(CORPUS) $(OPTIONS)

crashes: $(VENV)/.dev
	$(BIN)/python -m tests.integration.durability.crash_scenario 50

pins:  # needs uv
	uv pip compile --quiet --universal --python-version 3.15 --all-extras --no-header --no-annotate --upgrade \
		pyproject.toml --output-file constraints.txt

$(VENV)/.made:
	test -n "$(PYTHON)" || { echo "Mimic needs Python 3.15 or later. Install it, or name it: make PYTHON=…" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV) >&2
	touch $@

$(VENV)/.run: $(VENV)/.made pyproject.toml constraints.txt
	echo "Installing Mimic into $(VENV). This happens once." >&2
	$(INSTALL) --editable ".[diagrams]"
	touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: $(VENV)/.made pyproject.toml constraints.txt
	echo "Installing Mimic and its $* tools into $(VENV). This happens once." >&2
	$(INSTALL) --editable ".[diagrams,$*]"
	touch $@ $(VENV)/.run

# cobe pins a PyStemmer that does not build on Python 3.15, so it is installed without its dependencies.
$(VENV)/.cobe: $(VENV)/.bench
	$(INSTALL) --no-deps cobe==3.0.1
	touch $@

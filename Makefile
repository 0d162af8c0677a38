PYTHON ?= python3
BIN := .venv/bin
SAMPLE := transparse/sample
DEMO := build/demo
OLDEST := build/oldest
NEWEST := build/newest

# Few of the installed modules are ever imported, so each is compiled when it first is.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-install test-oldest test-newest test-properties lint benchmark

demo: .venv/installed
	mkdir -p $(DEMO)
	$(BIN)/transparse train --system arc-eager $(SAMPLE)/ro-train.conllu -o $(DEMO)/ro.model
	$(BIN)/transparse parse $(DEMO)/ro.model $(SAMPLE)/ro-test.conllu -o $(DEMO)/ro.conllu
	$(BIN)/transparse train --system srl-pointer $(SAMPLE)/en-train.conll09 -o $(DEMO)/en.model
	$(BIN)/transparse parse $(DEMO)/en.model $(SAMPLE)/en-test.conll09 -o $(DEMO)/en.conll09
	$(BIN)/transparse evaluate $(SAMPLE)/ro-test.conllu $(DEMO)/ro.conllu
	$(BIN)/transparse evaluate $(SAMPLE)/en-test.conll09 $(DEMO)/en.conll09

test: lint
	$(BIN)/pytest -q -n 2 --dist loadfile

test-install:
	PYTHON=$(PYTHON) sh tests/install.sh

# The lowest allowed release of every dependency. TESTS selects tests, such as TESTS=tests/cli.
test-oldest:
	$(PYTHON) -m venv --clear $(OLDEST)
	grep -oE '[a-z0-9-]+(\[[a-z]+\])?>=[0-9.]+' pyproject.toml \
		| sed -E 's/(\[.*\])?>=/==/' > $(OLDEST)/bounds.txt
	$(OLDEST)/bin/pip install --quiet --no-compile --constraint $(OLDEST)/bounds.txt --editable '.[dev]'
	NUMBA_CACHE_DIR=$(CURDIR)/$(OLDEST)/kernels $(OLDEST)/bin/pytest -q $(TESTS)

# The newest release of every dependency, regardless of the upper bounds and constraints.txt.
test-newest:
	$(PYTHON) -m venv --clear $(NEWEST)
	$(PYTHON) -m tests.requirements > $(NEWEST)/requirements.txt
	$(NEWEST)/bin/pip install --quiet --no-compile --requirement $(NEWEST)/requirements.txt
	$(NEWEST)/bin/pip install --quiet --no-compile --no-deps --editable .
	NUMBA_CACHE_DIR=$(CURDIR)/$(NEWEST)/kernels $(NEWEST)/bin/pytest -q $(TESTS)

# Every property test, with EXAMPLES examples each, from a random seed unless SEED is set.
EXAMPLES ?= 2000
test-properties: .venv/installed-dev
	TRANSPARSE_PROPERTY_EXAMPLES=$(EXAMPLES) \
		$(BIN)/pytest -q -n 2 -m hypothesis $(SEED:%=--hypothesis-seed=%)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers 2
	$(BIN)/lint-imports

benchmark: .venv/installed-dev
	$(BIN)/python -m experiments.benchmark

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	touch .venv/installed $@

PYTHON ?= python3
BIN := .venv/bin
export PATH := $(PATH):$(CURDIR)/$(BIN)

# $(value) keeps make from expanding what the user typed, and no shell ever sees it.
override SEEDS := $(value SEEDS)
override THESAURUS := $(value THESAURUS)
export SEEDS THESAURUS

.PHONY: demo test lint wordnet model tagger redis chromium strace pywb replaywebpage
.NOTPARALLEL:

demo: wordnet model
	@$(BIN)/python examples/demo.py

test: lint wordnet model tagger redis chromium strace pywb replaywebpage
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Tucuxi needs Python 3.11 or later; name one, as in: make demo PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

model: .venv/installed
	@$(BIN)/python -m tucuxi_scrapy.embedding

wordnet tagger redis chromium strace pywb replaywebpage: .venv/installed
	@sh scripts/get-$@.sh

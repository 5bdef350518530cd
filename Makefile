PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
CONDA ?= micromamba
QUARTO := build/quarto
AUDIO ?= nko_workbench/assets/example.opus
PAPER_DATA := swahili swahili_radio bambara_words music noise jeli_asr bayelemabaga flores_seed ud_bambara gatitos pairs

.PHONY: setup run test test-install check-pins lint notebooks export docs demo lab paper bench

setup: $(INSTALLED)

# pip takes torch, so that it honours a local CPU build or index. uv installs the rest far faster.
$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv torch
	$(BIN)/uv pip install --quiet --compile-bytecode --system-certs --python $(BIN)/python --constraint constraints.txt --editable '.[dev]'
	touch $@

run: setup
	@$(BIN)/nko transcribe --trace $(if $(MODEL),--model "$$MODEL") -- "$$AUDIO"
run: export AUDIO := $(AUDIO)
run: export MODEL := $(MODEL)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/nb.py check

# By default nbdev passes over the __init__ notebooks.
notebooks: setup
	OMP_NUM_THREADS=1 $(BIN)/nbdev-test --n-workers 2 --skip-file-re '^[.]'

test: lint notebooks
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-install: setup
	$(BIN)/python scripts/check_install.py

check-pins: setup
	$(BIN)/python scripts/check_pins.py

export: setup
	$(BIN)/python scripts/nb.py export
	$(BIN)/python scripts/commands.py

# PyPI's quarto-cli only downloads Quarto from GitHub, so it is taken from conda-forge.
$(QUARTO)/bin/quarto:
	$(CONDA) create --yes --quiet --prefix "$(CURDIR)/$(QUARTO)" --override-channels --channel conda-forge quarto=1.9

docs: setup $(QUARTO)/bin/quarto
	$(CONDA) run --prefix "$(CURDIR)/$(QUARTO)" $(BIN)/python scripts/build_site.py $(PAGES)

demo: setup
	$(BIN)/nko demo

lab: setup
	$(BIN)/jupyter lab --ServerApp.root_dir=. --LabApp.default_url=/lab/tree/nbs/index.ipynb

# A run's folder keeps its models and predictions. Only its tables, figures and report are published.
# The fetch leaves alone the data sets that are already there.
paper: setup
	$(BIN)/nko data fetch --data "$(or $(DATA),../shared/data)" $(PAPER_DATA)
	$(BIN)/nko paper $(NAMES) --data "$(or $(DATA),../shared/data)" -o runs/local --publish paper/results

bench: setup
	@$(BIN)/python benchmarks/speed $(or $(DATA),../shared/data) $(PARTS) --scale $(or $(SCALE),1)

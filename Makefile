PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
AUDIO ?= nko_workbench/assets/example.opus
PAPER_DATA := swahili swahili_radio bambara_words music noise jeli_asr bayelemabaga flores_seed ud_bambara gatitos pairs

.PHONY: setup run test test-install check-pins lint notebooks export demo lab paper bench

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

notebooks: setup
	OMP_NUM_THREADS=1 $(BIN)/nbdev-test --n-workers 2

test: lint notebooks
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-install: setup
	$(BIN)/python scripts/check_install.py

check-pins: setup
	$(BIN)/python scripts/check_pins.py

export: setup
	$(BIN)/python scripts/nb.py export
	$(BIN)/python scripts/commands.py

demo: setup
	$(BIN)/nko demo

lab: setup
	$(BIN)/jupyter lab --ServerApp.root_dir=. --LabApp.default_url=/lab/tree/$(firstword $(wildcard nbs/index.ipynb) nbs/tutorials/1_transcribe.ipynb)

# A run's folder keeps its models and predictions. Only its tables, figures and report are published.
# The fetch leaves alone the data sets that are already there.
paper: setup
	$(BIN)/nko data fetch --data "$(or $(DATA),../shared/data)" $(PAPER_DATA)
	$(BIN)/nko paper $(NAMES) --data "$(or $(DATA),../shared/data)" -o runs/local --publish paper/results

bench: setup
	@$(BIN)/python benchmarks/speed $(or $(DATA),../shared/data) $(PARTS) --scale $(or $(SCALE),1)

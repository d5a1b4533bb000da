PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test test-slurm lint bench bench-gpu

setup: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt --editable .
	touch $@

demo: setup
	$(BIN)/python train.py -m sweep=quickstart

test: setup
	$(BIN)/pytest -n auto --dist worksteal -m "not slurm"

# Needs root and Debian's slurm-wlm and munge.
test-slurm: setup
	$(BIN)/pytest -m slurm

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# d3rlpy pins an older gymnasium, so it gets an environment of its own.
.venv-d3rlpy/installed: experiments/speed/requirements.txt
	$(PYTHON) -m venv .venv-d3rlpy
	.venv-d3rlpy/bin/pip install --quiet -r $<
	touch $@

bench: setup .venv-d3rlpy/installed
	$(BIN)/python experiments/speed/compare.py --d3rlpy .venv-d3rlpy/bin/python $(ARGS)

bench-gpu: bench
	$(BIN)/pytest tests/algos/test_contracts.py -k captured_equals_eager
	$(BIN)/python experiments/speed/whole_sweep.py --device cuda

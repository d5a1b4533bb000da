PYTHON ?= python3
BIN := .venv/bin
# Where torch comes from. A V100 needs TORCH_INDEX=https://download.pytorch.org/whl/cu126
TORCH = $(if $(TORCH_INDEX),$(@D)/bin/pip install --quiet $(shell grep ^torch== $<) --index-url $(TORCH_INDEX))

.PHONY: setup demo test test-slurm test-gpu lint bench bench-gpu

setup: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(TORCH)
	$(BIN)/pip install --quiet -r requirements.txt --editable .
	touch $@

demo: setup
	$(BIN)/python train.py -m sweep=quickstart

# One worker more than there are cores, since many tests wait.
test: setup
	$(BIN)/pytest -n $$($(BIN)/python -c "import joblib; print(joblib.cpu_count() + 1)") --dist worksteal -m "not slurm and not gpu"

# Needs root and Debian's slurm-wlm, slurmdbd, mariadb-server-core, mariadb-client-core and munge.
test-slurm: setup
	$(BIN)/pytest -m slurm

test-gpu: setup
	$(BIN)/pytest -n 4 -m gpu

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# d3rlpy pins an older gymnasium, so the peers get an environment of their own.
.venv-d3rlpy/installed: experiments/speed/requirements.txt
	$(PYTHON) -m venv .venv-d3rlpy
	$(TORCH)
	.venv-d3rlpy/bin/pip install --quiet -r $<
	touch $@

bench: setup .venv-d3rlpy/installed
	$(BIN)/python experiments/speed/compare.py --peers .venv-d3rlpy/bin/python $(ARGS)

bench-gpu: bench
	$(BIN)/python experiments/speed/forecasts.py
	$(BIN)/python experiments/speed/whole_sweep.py --device cuda

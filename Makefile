PYTHON ?= python3
VENV ?= .venv
DEVICE ?= cuda
BIN := $(VENV)/bin
# Several processes of one thread each finish these many small fits soonest.
THREADS := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadfile
# Compiling all of torch takes minutes. Python compiles and keeps the small part that is imported.
INSTALL := -m pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-gpu test-core test-lowest lint bench

demo: $(VENV)/.core
	$(BIN)/lindley demo

test: $(VENV)/.dev
	$(THREADS) $(BIN)/pytest $(PARALLEL) $(ARGS)

# Every path that takes --device, against the CPU, on tiny random models.
test-gpu: $(VENV)/.dev
	LINDLEY_TEST_DEVICE=$(DEVICE) HF_HUB_OFFLINE=1 $(BIN)/pytest tests/encoders/extras/test_devices.py $(ARGS)

# The core promises to work without torch, so it is tested in an environment that has none.
# test-lowest does the same with each dependency at the lower bound that pyproject.toml states.
test-core test-lowest: test-%: $(VENV)-%/.tests
	! $(VENV)-$*/bin/python -c "import torch" 2>/dev/null
	$(THREADS) $(VENV)-$*/bin/pytest $(PARALLEL) \
		-m "not extra" --ignore-glob "*/extras" $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.12 check --error-on-warnings

bench: $(VENV)-bench/.peers
	$(VENV)-bench/bin/python -m benchmarks $(ARGS)

%/.core: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/python $(INSTALL) "pip>=25.1"
	$*/bin/python $(INSTALL) --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.core constraints.txt
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable ".[all]" --group dev
	$(BIN)/python $(INSTALL) --no-deps --group converter
	touch $@

$(VENV)-core/.tests: $(VENV)-core/.core
	$(VENV)-core/bin/python $(INSTALL) --group test
	touch $@

$(VENV)-lowest/.tests: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python $(INSTALL) "pip>=25.1"
	$(@D)/bin/python -c 'import sys, tomllib; \
		print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")' \
		< pyproject.toml | sed 's/>=/==/' > $(@D)/bounds.txt
	$(@D)/bin/python $(INSTALL) --requirement $(@D)/bounds.txt --editable . --group test
	touch $@

$(VENV)-bench/.peers: $(VENV)-bench/.core constraints.txt
	$(VENV)-bench/bin/python $(INSTALL) --constraint constraints.txt \
		--editable ".[transformers]" --group bench-support
	$(VENV)-bench/bin/python $(INSTALL) --no-deps --group bench
	touch $@

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Several processes of one thread each finish these many small fits soonest.
THREADS := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-core lint bench

demo: $(VENV)/.core
	$(BIN)/lindley demo

test: $(VENV)/.dev
	$(THREADS) $(BIN)/pytest $(PARALLEL) $(ARGS)

# The core promises to work without torch, so it is tested in an environment that has none.
test-core: $(VENV)-core/.tests
	! $(VENV)-core/bin/python -c "import torch" 2>/dev/null
	$(THREADS) $(VENV)-core/bin/pytest $(PARALLEL) \
		-m "not extra" --ignore-glob "*/extras" $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)-bench/.peers
	$(VENV)-bench/bin/python -m benchmarks $(ARGS)

%/.core: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet "pip>=25.1"
	$*/bin/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.core constraints.txt
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[all]" --group dev
	touch $@

$(VENV)-core/.tests: $(VENV)-core/.core
	$(VENV)-core/bin/python -m pip install --quiet --group test
	touch $@

$(VENV)-bench/.peers: $(VENV)-bench/.core constraints.txt
	$(VENV)-bench/bin/python -m pip install --quiet --constraint constraints.txt \
		--editable ".[transformers]" --group bench-support
	$(VENV)-bench/bin/python -m pip install --quiet --no-deps --group bench
	touch $@

PYTHON ?= python3
BIN := .venv/bin
INSTALL_DEV ?= $(BIN)/pip install --no-compile

.PHONY: run test lint web kernels oldest

run: .venv/.installed  ## Serve the app. Options: make run ARGS="--port 9000"
	$(BIN)/cmdp-lab app $(ARGS)

test: kernels
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

web: node_modules/.package-lock.json  ## Lint the scripts, check their format, and test them.
	npm run --silent lint
	npm test --silent

oldest:  ## Test with the oldest version of each dependency that pyproject.toml allows.
	$(PYTHON) -m venv .venv-oldest
	grep -oE '"[a-z][a-z0-9-]*(\[[a-z]+\])?>=[0-9.]+' pyproject.toml | sed -E 's/"|\[.*\]//g; s/>=/==/' > .venv-oldest/floors.txt
	.venv-oldest/bin/pip install --no-compile -c .venv-oldest/floors.txt -e '.[dev]'
	NUMBA_CACHE_DIR=$(CURDIR)/.venv-oldest/kernels .venv-oldest/bin/pytest -n 2 --dist worksteal $(ARGS)

node_modules/.package-lock.json: package-lock.json
	npm ci --silent --no-audit --no-fund

kernels: .venv/.installed-dev  ## Compile once, not in each of the tests' processes.
	$(BIN)/python -c 'from cmdp_core.experiments.tasks import warm_up; warm_up()'

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "CMDP Lab needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(INSTALL_DEV) -e '.[dev]'
	@touch $@ .venv/.installed

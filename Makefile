# Every target sets up what it needs, given Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
# Most tests wait for other processes, so more of them than there are cores can run at once.
JOBS ?= 4

.PHONY: demo test lint reference bench faults compiled

demo: .venv/.has-base
	$(BIN)/tocsin demo $(ARGS)

test: .venv/.has-test compiled
	$(BIN)/pytest -n $(JOBS) $(ARGS)

lint: .venv/.has-test .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python .ci/import-circles

# Writes docs/reference/ again from the models.
reference: .venv/.has-base
	$(BIN)/python docs/reference/generate.py

# Tocsin beside bare scripts, mqtt-io and Node-RED, on a pretend Pi. Needs root, gcc, Mosquitto and npm.
bench: .venv/.has-test compiled
	.ci/install-node-red
	$(BIN)/python tests/benchmarks/bench_peers.py $(ARGS)

# The long fault run: 200 kills and 50 broker outages; then the service's state machine, at length.
faults: .venv/.has-test
	$(BIN)/pytest tests/service/runtime/test_fault_run.py --kills 200 --outages 50 -s
	$(BIN)/pytest tests/service/runtime/test_state_machine.py --seeds 10 --steps 150

# Tests and benchmarks start hundreds of daemons, and Python may be set not to cache its byte code.
compiled: .venv/.has-test
	@$(BIN)/python -m compileall -q emulator firmware_bridge

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tocsin needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.has-%: pyproject.toml | .venv/pyvenv.cfg
	@echo "Installing into .venv; this takes a minute, once."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.$(if $(filter base,$*),,[$*])'
	@touch $@

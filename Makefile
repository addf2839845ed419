# make test and make demo create .venv first if they need to. Pass options with ARGS="...".
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: test demo lint

test: $(READY)
	$(BIN)/python -m pytest -q -n auto --maxprocesses 8 $(ARGS)

demo: $(READY)
	$(BIN)/python examples/restore_elevation.py $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Intel's CPU runtime is large, so it is added only where no OpenCL device is found.
$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[test,lint]"
	$(BIN)/python -c "import gpuarray, sys; sys.exit(not gpuarray.devices())" \
		|| $(BIN)/python -m pip install --quiet --editable ".[cpu]"
	$(BIN)/python -m gpuarray
	touch $@

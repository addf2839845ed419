# The targets create .venv first if they need to. Pass options with ARGS="...".
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
CORE := .venv/core

.PHONY: test demo docs lint

test: $(CORE)
	$(BIN)/python -m pytest -q -n auto --maxprocesses 8 $(ARGS)

demo: $(CORE)
	$(BIN)/python examples/restore_elevation.py $(ARGS)

# Any warning is an error, such as a broken link or a public name that the reference lacks.
docs: $(CORE)
	$(BIN)/python -m sphinx --quiet --fail-on-warning --fresh-env --conf-dir docs . build/docs
	@echo "The manual is build/docs/index.html"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Intel's CPU runtime is large, so it is added only where no OpenCL device is found.
$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[test,lint,docs]"
	$(BIN)/python -c "import gpuarray, sys; sys.exit(not gpuarray.devices())" \
		|| $(BIN)/python .ci/requirements.py cpu | $(BIN)/python -m pip install --quiet -r /dev/stdin
	$(BIN)/python -c "import gpuarray; print(gpuarray.default_device())"
	touch $@

# Installing compiles the core, and this does so again when it changes.
$(CORE): $(READY) $(wildcard gpuarray/core/*.py)
	GPUARRAY_COMPILED= $(BIN)/python -c "import gpuarray, sys; sys.exit(not gpuarray.core.IS_COMPILED)" \
		|| $(BIN)/python build_tools/core.py
	touch $@

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# An editable install leaves this out, and every process that is started would pay for it.
COMPILE := $(BIN)/python -m compileall -q src services

.PHONY: demo test cluster-test lint docs protos check-protos bench constraints

demo: .venv/installed
	$(COMPILE)
	$(BIN)/python examples/demo/demo.py

test: .venv/installed-test
	$(COMPILE)
	$(BIN)/pytest -q -n 4 --dist worksteal -m "not cluster and not packaging"

cluster-test: .venv/installed-test
	$(COMPILE)
	$(BIN)/pytest -q -m cluster

# make bench WORKLOADS="shop exports" runs only those.
bench: .venv/installed-test
	$(COMPILE)
	$(BIN)/python -m bench $(WORKLOADS)

lint: .venv/installed-dev check-protos
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Open site/index.html. A link that leads nowhere fails the build.
docs: .venv/installed-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . site
	cp site/README.html site/index.html

protos: .venv/installed-dev
	$(BIN)/python scripts/generate_protos.py

check-protos: .venv/installed-dev
	cd protos && ../$(BIN)/buf lint
	cd protos && ../$(BIN)/buf breaking --against ../tests/released/protocol.binpb
	out=$$(mktemp -d) && $(BIN)/python scripts/generate_protos.py $$out \
		&& diff -r -x __pycache__ $$out/fyke/v1 src/fyke/v1; status=$$?; rm -r $$out; exit $$status

# Pins today's versions of everything that development installs.
constraints:
	out=$$(mktemp -d) && $(PYTHON) -m venv $$out && $$out/bin/pip install --quiet '.[dev]' \
		&& $$out/bin/pip list --format freeze --exclude fyke --exclude pip --exclude setuptools \
		> constraints.txt; status=$$?; rm -r $$out; exit $$status

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@ .venv/installed $(if $(filter dev,$*),.venv/installed-test .venv/installed-docs)

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
EXTRAS := mem0,graphiti,letta,postgres,qdrant,redis,server
# One more than two cores, because tests also wait: for disks, servers and timeouts.
WORKERS ?= 3
PARALLEL := -n $(WORKERS) --dist loadgroup

# Hundreds of processes are started, and without bytecode each compiles the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test lint format infra-start infra-stop test-integration test-services \
	test-crashes test-hosts test-browser test-install challenges soak mutation bench clean

# The crash tests kill the services under any other.
.NOTPARALLEL:

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed")'
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet -c constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		-c constraints.txt -e '.[$(EXTRAS)]' --group dev
	touch $@

demo: $(READY)
	$(BIN)/python examples/demo.py

test: $(READY)
	$(BIN)/pytest -q $(PARALLEL)

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

infra-start: $(READY)
	$(BIN)/python -m infra start

infra-stop: $(READY)
	$(BIN)/python -m infra stop

test-integration: test-services test-crashes

test-services: infra-start
	$(BIN)/pytest -q $(PARALLEL) --no-loadscope-reorder -m 'integration and not disruptive'

test-crashes: infra-start
	$(BIN)/pytest -q -m 'integration and disruptive'

test-browser: $(READY)
	$(BIN)/pytest -q -m browser tests/browser

test-hosts: $(READY)
	$(BIN)/python -m tests.hosts

test-install: infra-start
	$(BIN)/python -m tests.install $(ARGS)

challenges: $(READY)
	$(BIN)/python -m challenges

soak: $(READY)
	$(BIN)/python -m challenges.soak $(ARGS)

mutation: $(READY)
	$(BIN)/python -m challenges.mutation

bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf $(VENV) dist .*_cache .hypothesis

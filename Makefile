# The distribution's build of the same version is preferred, as in the image. It is optimised, and
# one that pyenv has compiled usually is not.
DISTRIBUTED = /usr/bin/$(shell python3 -c 'import sys; print("python%d.%d" % sys.version_info[:2])')
PYTHON ?= $(shell p=$(DISTRIBUTED); $$p -c 'import ensurepip' 2>/dev/null && echo $$p || echo python3)
VENV := .venv
BIN := $(VENV)/bin
UV := $(BIN)/uv
UV_VERSION := 0.13.15
COMPILE := $(UV) pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
# Where PYTHONDONTWRITEBYTECODE is set, each process would otherwise compile the source anew.
BYTECODE := $(BIN)/python -m compileall -q backend
FRONTEND := $(BIN)/python tools/frontend.py

.PHONY: serve media test test-large test-outside test-faults test-cluster lint format client bench lock

serve: $(VENV)/.runtime $(VENV)/.programs
	@$(BYTECODE)
	@$(FRONTEND) build
	@exec $(BIN)/crawlyard serve $(ARGS)

media: $(VENV)/.media

# Five workers keep two cores busy, because a test waits for timers longer than it computes.
# Bytecode is written, or each of them would rewrite every test's assertions at every run.
test: $(VENV)/.dev $(VENV)/.programs
	@$(BYTECODE)
	@$(FRONTEND) build
	@$(FRONTEND) install
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 5 --dist loadfile --no-loadscope-reorder $(ARGS)

test-large:
	@$(MAKE) --no-print-directory test ARGS="-n 3 -m large $(ARGS)"

test-outside:
	@$(MAKE) --no-print-directory test ARGS="-n 3 -m outside $(ARGS)"

test-faults: $(VENV)/.dev
	@$(BYTECODE)
	$(BIN)/pytest -m faults -n 2 -rP tests/faults $(ARGS)

test-cluster: $(VENV)/.dev
	$(BIN)/python -m tests.cluster $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(FRONTEND) lint

format: $(VENV)/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(FRONTEND) format

client: $(VENV)/.dev
	$(FRONTEND) client
	$(BIN)/python -m tests.upgrade.api_surface

bench: $(VENV)/.dev $(VENV)/.programs
	@$(BYTECODE)
	$(BIN)/python -m benchmarks $(ARGS)

lock: $(UV)
	$(COMPILE) --extra media --group dev -o requirements/dev.txt
	$(COMPILE) --constraint requirements/dev.txt -o requirements/runtime.txt
	$(COMPILE) --extra media --constraint requirements/dev.txt -o requirements/media.txt
	$(subst pyproject.toml,,$(COMPILE)) --group peers -o requirements/peers.txt

$(UV):
	@$(PYTHON) tools/make_venv.py $(VENV) uv==$(UV_VERSION)

$(VENV)/.programs: | $(VENV)/.runtime
	@$(BIN)/python tools/install_programs.py
	@touch $@

# Bytecode is compiled now, so that no worker pays for it at start.
$(VENV)/.runtime $(VENV)/.media $(VENV)/.dev: $(VENV)/.%: requirements/%.txt pyproject.toml | $(UV)
	$(UV) pip install --python $(BIN)/python --compile-bytecode -r $< -e .
	@touch $@

PYTHON ?= python3
BIN := .venv/bin
BASE := .venv/.base
READY := .venv/.ready
RELEASE := 5d69497
RP2040JS := .emulators/node_modules/rp2040js
RENODE := .emulators/renode
AARCH64 := .emulators/aarch64
C_FILES = $(shell find device host tests benchmarks -name '*.[ch]')

.PHONY: demo test test-long emulators compat wheels test-wheels lint format models bench size fuzz clean

demo: $(BASE)
	$(BIN)/tagwren demo -o out/demo

test: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal $(PYTEST_ARGS)

test-long: $(READY)
	$(BIN)/pytest -n 2 -m long $(PYTEST_ARGS)

emulators: $(READY) $(RP2040JS) $(RENODE)
	$(BIN)/pytest -n 2 -m '' tests/emulators $(PYTEST_ARGS)

compat: $(READY) .releases/$(RELEASE)/.installed
	TAGWREN_RELEASE=.releases/$(RELEASE) $(BIN)/pytest -n 2 tests/compat/against_release.py $(PYTEST_ARGS)

wheels: $(READY)
	rm -f dist/tagwren-*
	$(BIN)/python -m build --no-isolation --sdist
	for platform in $$($(BIN)/python -c 'import hatch_build; print(*hatch_build.PLATFORMS)'); do \
		TAGWREN_WHEEL=$$platform $(BIN)/python -m build --no-isolation --wheel || exit; \
	done

test-wheels: wheels $(AARCH64)
	$(BIN)/pytest -n 2 tests/toolchain/built_wheels.py $(PYTEST_ARGS)

lint: $(READY) typings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file device/micropython/mypy.ini
	$(BIN)/lint-imports
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(C_FILES)

models: $(READY)
	$(BIN)/python firmware_models/recipe.py

bench: $(READY)
	$(BIN)/python benchmarks/compare.py

size: $(READY)
	$(BIN)/python benchmarks/size.py

fuzz: $(READY)
	PYTHONPATH=tests $(BIN)/python tests/device/fuzz/run.py

clean:
	rm -rf .venv .tools .emulators .releases typings build dist out

$(BASE): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $(BASE) $@

.releases/%/.installed:
	mkdir -p $(@D)
	git archive --output $(@D)/source.tar $*
	tar -xf $(@D)/source.tar -C $(@D)
	$(PYTHON) -m venv $(@D)/.venv
	$(@D)/.venv/bin/python -m pip install --quiet ./$(@D)
	touch $@

$(RP2040JS):
	npm install --silent --no-save --prefix .emulators rp2040js@1.4.3

$(RENODE):
	micromamba create -y -q -p $(abspath $@) -c conda-forge renode-cli=1.16.1

$(AARCH64):
	micromamba create -y -q -p $(abspath $@) --platform linux-aarch64 -c conda-forge \
		python=3.11 sysroot_linux-aarch64=2.34

typings: | $(READY)
	$(BIN)/python -m pip install --quiet --target $@ 'micropython-rp2-stubs<1.30'

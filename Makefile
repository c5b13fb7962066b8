PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
C_FILES = $(shell find device host tests benchmarks -name '*.[ch]')

.PHONY: demo test lint format models bench size fuzz clean

demo: $(READY)
	$(BIN)/tagwren demo -o out/demo

test: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal $(PYTEST_ARGS)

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
	$(BIN)/python tests/fuzz/run.py

clean:
	rm -rf .venv .tools typings build dist out

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

typings: | $(READY)
	$(BIN)/python -m pip install --quiet --target $@ 'micropython-rp2-stubs<1.30'

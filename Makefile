# Every target creates .venv on first use. Only Python and make are needed.
PYTHON ?= python3
JOBS ?= 2
BIN := .venv/bin
UV := .uv/bin/uv
READY := .venv/.installed
PYTEST := $(BIN)/python -m pytest --numprocesses $(JOBS)

# uv installs no bytecode. If Python may not cache it, every start compiles the libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help lab demo slides site test lint browser-test site-test grading-test wheel-test
.PHONY: outputs screenshots animation benchmark constraints

help:
	@echo "make lab            open the lessons in JupyterLab"
	@echo "make demo           detect objects in images/ and write the pictures to out/"
	@echo "make slides         export the lessons as HTML decks to slides/"
	@echo "make site           build the site for browsers to site/     [OPTIONS=--no-camera]"
	@echo "make test           lint, check types, run the tests and every lesson"
	@echo "make browser-test   try the lessons and decks in Chromium    [LESSONS='03 06']"
	@echo "make site-test      build the site and use it in Chromium"
	@echo "make grading-test   grade generated submissions of each assignment"
	@echo "make wheel-test     build the wheel and use it outside the checkout"
	@echo "make outputs        re-run lessons and store their outputs   [LESSONS='03 06']"
	@echo "make screenshots    picture lessons and decks to screenshots/ [LESSONS='03 06']"
	@echo "make animation      record docs/explorer.gif for the README"
	@echo "make benchmark      measure speed                            [ONLY='inference sliders']"
	@echo "make constraints    move constraints.txt to the newest versions"

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

# uv finds the Python that .python-version names, or downloads it.
.venv/pyvenv.cfg: | $(UV)
	$(UV) venv --seed .venv

$(READY): pyproject.toml constraints.txt | .venv/pyvenv.cfg $(UV)
	$(UV) pip install --python $(BIN)/python --constraint constraints.txt --editable ".[dev]"
	@touch $@

lab: $(READY)
	$(BIN)/yolo-course lab

demo: $(READY)
	$(BIN)/python yolo_demo.py

slides: $(READY)
	$(BIN)/yolo-course slides

site: $(READY)
	$(BIN)/yolo-course site $(OPTIONS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# One run covers the tests and the lessons. A lesson's cells share a kernel, hence loadfile.
test: lint
	$(PYTEST) --dist loadfile --nbval

browser-test: $(READY)
	$(PYTEST) --dist worksteal tests/browser $(if $(LESSONS),-k "$(subst $() ,_ or ,$(strip $(LESSONS)))_")

site-test: $(READY)
	$(PYTEST) --dist worksteal tests/site

grading-test: $(READY)
	$(BIN)/python -m pytest tests/grading

wheel-test: $(READY)
	$(BIN)/python -m pytest tests/wheel

outputs: $(READY)
	$(BIN)/python -m tools.store_outputs $(LESSONS)

screenshots: $(READY)
	$(BIN)/python -m tools.screenshots deck $(LESSONS)
	$(BIN)/python -m tools.screenshots phone $(LESSONS)
	$(BIN)/python -m tools.screenshots lab $(LESSONS)

animation: $(READY)
	$(BIN)/python -m tools.animation

benchmark: $(READY)
	$(BIN)/python -m benchmarks $(ONLY)

# LiteRT needs backports-strenum, whose newest release uv would pin and pip would refuse.
constraints: $(READY)
	$(UV) pip compile pyproject.toml --extra dev --universal --upgrade \
		--no-emit-package backports-strenum --no-annotate --no-header --quiet -o constraints.txt
	$(BIN)/python -m tools.site_requirements

ifneq ($(wildcard mlharbour/__init__.py),)
# A checkout installs the package into .venv. Ray and ONNX Runtime have no build for a later Python.
PYTHON ?= python3.14
RUN := .venv/bin/python
INSTALLED := .venv/.installed
IS_TESTED_PYTHON := -c 'import sys; sys.exit(sys.version_info[:2] != (3, 14))'
else
# A copy from `mlharbour init` uses the Python that made it.
PYTHON ?= python3
INSTALLED_PYTHON := $(PYTHON)
-include .python.mk
RUN := "$(INSTALLED_PYTHON)"
endif
NODE_MODULES := node_modules/.package-lock.json

.PHONY: help setup demo test experiments notebooks data assets site serve bench

help: ## list these commands
	@sed -n 's/^\([a-z]*\):.*## /make \1: /p' Makefile

setup: $(INSTALLED) ## create .venv and install the tested versions of everything

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) $(IS_TESTED_PYTHON) || \
		{ echo "A clone needs Python 3.14. Name it with: make PYTHON=/path/to/python" >&2; exit 1; }
	$(RUN) $(IS_TESTED_PYTHON) 2>/dev/null || $(PYTHON) -m venv --clear .venv
	$(RUN) -m pip install --constraint constraints.txt --editable ".[site,ray,dev]"
	@touch $@

demo: assets ## train a first CNN on the bundled sample, and build the site with that run
	$(RUN) -m mlharbour run first-cnn
	MLHARBOUR_YOUR_RUNS=1 $(RUN) -m mkdocs build --strict --site-dir site-local
	@echo
	@echo "The site is built in site-local/, with your run on its \"Your runs\" page."
	@echo "To open it, run: make serve"
	@echo "and go to http://127.0.0.1:8000/your-runs/"

test: setup $(NODE_MODULES) ## lint, check the types, and run the tests (in a copy: check the records)
ifdef INSTALLED
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy
	$(RUN) -m pytest --numprocesses 2 --dist loadfile
else
	$(RUN) -m mlharbour check
endif

experiments: setup ## train and publish what is missing or stale (FORCE=1, ONLY=tutorial, SCALE=full, MINUTES=30, JOBS=2, PRECISION=bf16, RAY=host:port)
	@$(RUN) -m mlharbour experiments $(ONLY) $(if $(SCALE),--scale $(SCALE)) \
		$(if $(filter-out 0,$(FORCE)),--force) $(if $(MINUTES),--max-minutes $(MINUTES)) \
		$(if $(PRECISION),--precision $(PRECISION)) $(if $(JOBS),--jobs $(JOBS)) $(if $(RAY),--ray $(RAY))
	@$(MAKE) --no-print-directory assets
	@$(RUN) scripts/update_readme.py

notebooks: setup ## run the lessons that are notebooks again, and store their outputs
	@$(RUN) scripts/run_notebooks.py

data: setup ## download the datasets that the course trains on (or ONLY="mnist svhn")
	@$(RUN) -m mlharbour data $(ONLY)

assets: setup $(NODE_MODULES) ## make the playground's files, copy the fonts, and draw the pictures that need torch
	@$(RUN) scripts/make_assets.py

# The site reads well without its fonts and playground, so a missing or failing npm stops nothing.
$(NODE_MODULES): package-lock.json
	@if command -v npm >/dev/null; then npm ci --ignore-scripts --loglevel error --no-audit --no-fund || true; fi

site: assets ## build the site to deploy, in site/
	$(RUN) -m mkdocs build --strict

serve: assets ## serve the site, with your own runs, at http://127.0.0.1:8000/
	$(RUN) -m mkdocs serve

bench: setup ## race the trainer against the textbook loop (needs CIFAR-10 and an idle machine; COMPILED=1)
	$(RUN) benchmarks/trainer_speed.py $(if $(filter-out 0,$(COMPILED)),--compiled)

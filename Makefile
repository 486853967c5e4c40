PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: help setup demo test experiments notebooks data assets site serve bench

help: ## list these commands
	@sed -n 's/^\([a-z]*\):.*## /make \1: /p' Makefile

setup: $(INSTALLED) ## create .venv and install the tested versions of everything

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ML harbour needs Python 3.11 or later. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[site,dev]"
	@touch $@

demo: assets ## train a first CNN on the bundled sample, and build the site with that run
	$(BIN)/mlharbour run first-cnn
	MLHARBOUR_YOUR_RUNS=1 $(BIN)/mkdocs build --strict --site-dir site-local
	@echo
	@echo "The site is built in site-local/, with your run on its \"Your runs\" page."
	@echo "To open it, run: make serve"
	@echo "and go to http://127.0.0.1:8000/your-runs/"

test: setup node_modules/.package-lock.json ## lint, check the types, and run the tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile

experiments: setup ## train and publish what is missing or stale (FORCE=1, ONLY=tutorial, SCALE=full, MINUTES=30, PRECISION=bf16)
	@$(BIN)/mlharbour experiments $(ONLY) $(if $(SCALE),--scale $(SCALE)) \
		$(if $(filter-out 0,$(FORCE)),--force) $(if $(MINUTES),--max-minutes $(MINUTES)) \
		$(if $(PRECISION),--precision $(PRECISION))
	@$(MAKE) --no-print-directory assets

notebooks: setup ## run the lessons that are notebooks again, and store their outputs
	@$(BIN)/python scripts/run_notebooks.py

data: setup ## download the datasets that the course trains on (or ONLY="mnist svhn")
	@$(BIN)/mlharbour data $(ONLY)

assets: setup node_modules/.package-lock.json ## make the playground's files, copy the fonts, and draw the pictures that need torch
	@$(BIN)/python scripts/make_assets.py

# The site reads well without its fonts and playground, so a missing or failing npm does not stop anything.
node_modules/.package-lock.json: package-lock.json
	@if command -v npm >/dev/null; then npm ci --ignore-scripts --loglevel error --no-audit --no-fund || true; fi

site: assets ## build the site to deploy, in site/
	$(BIN)/mkdocs build --strict

serve: assets ## serve the site, with your own runs, at http://127.0.0.1:8000/
	$(BIN)/mkdocs serve

bench: setup ## race the trainer against the textbook loop (needs CIFAR-10 and an idle machine; COMPILED=1)
	$(BIN)/python benchmarks/trainer_speed.py $(if $(filter-out 0,$(COMPILED)),--compiled)

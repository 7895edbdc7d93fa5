# Needs only make and a Python 3. uv then finds or downloads the Python in .python-version, which is
# the newest that Parselmouth has a build for. The tests and benchmarks compare Pataka with it.
PYTHON ?= python3
UV := .uv/bin/uv
BIN := .venv/bin
INSTALLED := .venv/installed
LOCK := requirements.lock
# Checks load the settings, which must not touch the user's own data, key or servers.
SCRATCH := env -u DATABASE_URL -u REDIS_URL -u PATAKA_S3_URL PATAKA_DATA=.venv/scratch \
	PATAKA_KEY=only-for-checks-and-never-for-any-data

.PHONY: install demo test check docs bench lock

install: $(INSTALLED)

demo: $(INSTALLED)
	$(BIN)/pataka demo $(ARGS)

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 8 --dist worksteal $(ARGS)

check: $(INSTALLED)
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/lint-imports --no-cache
	$(UV) pip check --python $(BIN)/python
	$(SCRATCH) $(BIN)/mypy
	$(SCRATCH) $(BIN)/pataka check --fail-level WARNING
	$(SCRATCH) $(BIN)/pataka makemigrations --check --dry-run

# The manual as a site, in site/. A broken link fails it.
docs: $(INSTALLED)
	$(SCRATCH) $(BIN)/mkdocs build

# Everything, or with ARGS="NAME..." those comparisons alone. A miss fails it, but only at the end.
bench: $(INSTALLED)
	@unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE; missed=0; \
	for part in "" $(if $(ARGS),,.waits .pages .load .study .interfaces .interfaces.methods .accuracy); do \
		$(BIN)/python -m benchmarks$$part $(ARGS) || missed=1; \
	done; exit $$missed

# Keeps the versions already locked; `make lock ARGS=--upgrade` moves them on.
lock: | $(UV)
	$(UV) pip compile pyproject.toml --extra dev --python-version $$(cat .python-version) --universal \
		--generate-hashes --no-header --quiet --output-file $(LOCK) $(ARGS)

$(INSTALLED): pyproject.toml $(LOCK) .venv/pyvenv.cfg | $(UV)
	$(UV) pip install --python $(BIN)/python --quiet --compile-bytecode --require-hashes -r $(LOCK)
	$(UV) pip install --python $(BIN)/python --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q analysis platform studies
	touch $@

.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear --seed .venv

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet --disable-pip-version-check uv

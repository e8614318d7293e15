EXTRA_DIST += tests/bench tests/check tests/debian tests/fuzz tests/layering tests/lint tests/model tests/package \
	tests/stages.sh tests/symbols tests/system

# `make check` runs the unit tests.
TESTS = $(check_PROGRAMS)
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
AM_TESTS_ENVIRONMENT = G_TEST_SRCDIR='$(abs_srcdir)' G_TEST_BUILDDIR='$(abs_builddir)' G_SLICE=always-malloc; \
	export G_TEST_SRCDIR G_TEST_BUILDDIR G_SLICE;

# The driver of tests/system/test_oracle.py.
EXTRA_PROGRAMS = tests/oracle/lockstep
tests_oracle_lockstep_SOURCES = tests/oracle/lockstep.c tests/oracle/flags.h
tests_oracle_lockstep_LDADD = $(ENGINE_LDADD)
CLEANFILES += $(EXTRA_PROGRAMS)

# make check-system [PYTEST_FLAGS='-k solve']
.PHONY: check-system lint
check-system: all tests/oracle/lockstep$(EXEEXT)
	cd $(srcdir)/tests/system && AAFL_BUILD_DIR='$(abs_builddir)' PYTHONDONTWRITEBYTECODE=1 \
		$(PYTHON) -m pytest -o cache_dir='$(abs_builddir)/pytest-cache' $(PYTEST_FLAGS)

# Outside `tests/check`, for their time. The two checks need root.
.PHONY: deb rpm check-operator check-matrix
deb rpm: dist
	$(srcdir)/tests/package/build $@ $(distdir).tar.gz packages

# make check-operator [SUITE=trixie] [ROOTS=FOLDER]
check-operator: dist
	PYTHON='$(PYTHON)' $(srcdir)/tests/package/check $(distdir).tar.gz '$(SUITE)' $(PYTEST_FLAGS)

# make check-matrix [SUITES='trixie sid'] [ROOTS=FOLDER]
SUITES = bookworm trixie sid
check-matrix:
	$(srcdir)/tests/debian/matrix $(SUITES)

# Outside CI: make check-model [MODEL=FILE.gguf]
.PHONY: check-model
check-model: all
	PYTHON='$(PYTHON)' $(srcdir)/tests/model/check $(PYTEST_FLAGS)

# Outside CI: make check-fuzz [FUZZ='SECONDS PARSER...']
EXTRA_PROGRAMS += fuzz_parsers
fuzz_parsers_SOURCES = tests/fuzz/parsers.c src/engine/process/gdb_stub.c
fuzz_parsers_LDFLAGS = $(AM_LDFLAGS) -fsanitize=fuzzer
fuzz_parsers_LDADD = $(LDADD) $(CURL_LIBS)
.PHONY: check-fuzz parser-fuzzer
parser-fuzzer: $(BUILT_SOURCES)
	$(MAKE) fuzz_parsers$(EXEEXT)

check-fuzz:
	$(abs_srcdir)/tests/fuzz/run $(FUZZ)

# make bench [SECTIONS='tracing views']
.PHONY: bench
bench: all
	$(srcdir)/tests/bench/all . $(SECTIONS)

# make lint [FILES='src/base/*.c']; the paths start at the top of the source tree.
lint: $(BUILT_SOURCES)
	@flags='$(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS)'; \
	cd $(srcdir) && BUILD_DIR='$(abs_builddir)' LINT_CFLAGS="$$flags" PYTHON='$(PYTHON)' tests/lint $(FILES)

dist-hook:
	find $(distdir)/tests -name __pycache__ -prune -exec rm -rf {} +

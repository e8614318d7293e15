libaafl_a_SOURCES += \
	src/library/coverage.c src/library/coverage.h \
	src/library/fetch.c src/library/fetch.h \
	src/library/fingerprint.c src/library/fingerprint.h \
	src/library/history.c src/library/history.h \
	src/library/oss_fuzz.c src/library/oss_fuzz.h \
	src/library/prepare.c src/library/prepare.h \
	src/library/products.c src/library/products.h \
	src/library/public_headers.c \
	src/library/recipe.c src/library/recipe.h \
	src/library/seeds.c src/library/seeds.h \
	src/library/survey.c src/library/survey.h \
	src/library/texts.c src/library/texts.h \
	src/library/toolchain.c src/library/toolchain.h \
	src/library/tree.c src/library/tree.h

# Each becomes the string of that name in texts.h.
harness_texts = build_library_script:build-library.sh bundle_script:build.sh harness_helpers:helpers.c \
	harness_trial_header:trial.h harness_trial_server:trial.c
harness_files = data/harness/build-library.sh data/harness/build.sh data/harness/helpers.c data/harness/trial.c \
	data/harness/trial.h
EXTRA_DIST += $(harness_files)
BUILT_SOURCES += harness-texts.inc
CLEANFILES += harness-texts.inc
src/library/texts.$(OBJEXT): harness-texts.inc
harness-texts.inc: $(harness_files) Makefile
	$(AM_V_GEN)for text in $(harness_texts); do \
		echo "const char $${text%:*}[] =" && $(QUOTE_AS_C) "$(srcdir)/data/harness/$${text#*:}" && echo ';' || exit; \
	done >$@.new && mv $@.new $@

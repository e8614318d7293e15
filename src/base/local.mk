libaafl_a_SOURCES += \
	src/base/child.c src/base/child.h \
	src/base/corpus.c src/base/corpus.h \
	src/base/daemon.c src/base/daemon.h \
	src/base/duration.c src/base/duration.h \
	src/base/environment.c src/base/environment.h \
	src/base/error.c src/base/error.h \
	src/base/files.c src/base/files.h \
	src/base/isolation.c src/base/isolation.h \
	src/base/journal.c src/base/journal.h \
	src/base/json.c src/base/json.h \
	src/base/lines.c src/base/lines.h \
	src/base/lists.h \
	src/base/log.c src/base/log.h \
	src/base/loop.c src/base/loop.h \
	src/base/namespace.c src/base/namespace.h \
	src/base/paths.c src/base/paths.h \
	src/base/sandbox.c src/base/sandbox.h \
	src/base/scratch.c src/base/scratch.h \
	src/base/sysctl.c src/base/sysctl.h \
	src/base/text.c src/base/text.h

# Checked at every run, since these may also be set on make's command line.
BUILT_SOURCES += directories.h
CLEANFILES += directories.h
src/base/paths.$(OBJEXT): directories.h
directories.h: FORCE
	@text=$$(printf '#define AAFL_%s "%s"\n' BINDIR '$(bindir)' SBINDIR '$(sbindir)' PKGLIBEXECDIR '$(pkglibexecdir)' \
		PKGDATADIR '$(pkgdatadir)'); \
	test "$$text" = "$$(cat $@ 2>/dev/null)" || printf '%s\n' "$$text" >$@
.PHONY: FORCE
FORCE:

# Programs in a build tree find data/ through this link.
BUILT_SOURCES += shipped
CLEANFILES += shipped
shipped:
	$(AM_V_GEN)ln -sfn $(srcdir)/data $@

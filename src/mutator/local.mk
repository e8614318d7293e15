# Modules that afl-fuzz loads. They link nothing but libc.
pkglibexec_PROGRAMS += aafl-mutator.so aafl-cmplog.so
module_cflags = $(AM_CFLAGS) -fPIC -fvisibility=hidden

aafl_mutator_so_SOURCES = \
	src/mutator/call_path.c src/mutator/call_path.h \
	src/mutator/inbox.c src/mutator/inbox.h \
	src/mutator/mutator.c \
	src/mutator/pace.h \
	src/mutator/protocol.h \
	src/mutator/rest.c src/mutator/rest.h \
	src/mutator/stages.c src/mutator/stages.h \
	src/mutator/state.c src/mutator/state.h
aafl_mutator_so_CFLAGS = $(module_cflags)
aafl_mutator_so_LDFLAGS = -shared
aafl_mutator_so_LDADD =

aafl_cmplog_so_SOURCES = src/mutator/cmplog.c
aafl_cmplog_so_CFLAGS = $(module_cflags)
aafl_cmplog_so_LDFLAGS = -shared
aafl_cmplog_so_LDADD =

# The same, for the targets of the fuzzers behind guards.
pkglibexec_PROGRAMS += aafl-audit.so
aafl_audit_so_SOURCES = src/mutator/audit.c
aafl_audit_so_CFLAGS = $(module_cflags)
aafl_audit_so_LDFLAGS = -shared
aafl_audit_so_LDADD =

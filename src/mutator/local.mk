# Modules that afl-fuzz loads. They link nothing but libc.
pkglibexec_PROGRAMS += aafl-mutator.so aafl-cmplog.so
module_cflags = $(AM_CFLAGS) -fPIC -fvisibility=hidden

aafl_mutator_so_SOURCES = \
	src/mutator/call_path.c src/mutator/call_path.h \
	src/mutator/inbox.c src/mutator/inbox.h \
	src/mutator/mutator.c \
	src/mutator/protocol.h
aafl_mutator_so_CFLAGS = $(module_cflags)
aafl_mutator_so_LDFLAGS = -shared
aafl_mutator_so_LDADD =

aafl_cmplog_so_SOURCES = src/mutator/cmplog.c
aafl_cmplog_so_CFLAGS = $(module_cflags)
aafl_cmplog_so_LDFLAGS = -shared
aafl_cmplog_so_LDADD =

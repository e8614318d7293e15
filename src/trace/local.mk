libengine_a_SOURCES += src/trace/execute.c src/trace/fetch.c src/trace/hooks.c src/trace/hooks.h \
	src/trace/input.c src/trace/liveness.c src/trace/lookup.c src/trace/machine.h src/trace/memory.c src/trace/memory.h \
	src/trace/merge.c src/trace/merge.h src/trace/mirror.c src/trace/native.c src/trace/numbers.c \
	src/trace/recognise.c src/trace/recognise.h src/trace/record.c \
	src/trace/shadow.c src/trace/shadow.h src/trace/summary.c src/trace/summary.h src/trace/trace.c src/trace/trace.h \
	src/trace/tracer.c
libengine_a_SOURCES += src/trace/calls.c src/trace/calls.h src/trace/division.c

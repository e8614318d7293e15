libaafl_a_SOURCES += \
	src/harness/bench.c src/harness/bench.h \
	src/harness/breaker.c \
	src/harness/compile.c \
	src/harness/crash.c src/harness/crash.h \
	src/harness/finding.c \
	src/harness/fuzzer.c \
	src/harness/gate.c \
	src/harness/inquiry.c src/harness/inquiry.h \
	src/harness/jobs.h \
	src/harness/order.c src/harness/order.h \
	src/harness/rehearsal.c \
	src/harness/shrink.c \
	src/harness/trial.c src/harness/trial.h \
	src/harness/verdict.c

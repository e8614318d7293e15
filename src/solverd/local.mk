sbin_PROGRAMS += aafl-solverd
aafl_solverd_SOURCES = \
	src/solverd/attempt.c src/solverd/attempt.h \
	src/solverd/cache.c src/solverd/cache.h \
	src/solverd/counsel.c src/solverd/counsel.h \
	src/solverd/host.c src/solverd/host.h \
	src/solverd/lookalike.c src/solverd/lookalike.h \
	src/solverd/main.c \
	src/solverd/memory.c src/solverd/memory.h \
	src/solverd/scheduler.c src/solverd/scheduler.h \
	src/solverd/trial.c src/solverd/trial.h

libaafl_a_SOURCES += \
	src/afl/arguments.c src/afl/arguments.h \
	src/afl/console.c src/afl/console.h \
	src/afl/crashes.c src/afl/crashes.h \
	src/afl/file.c src/afl/file.h \
	src/afl/instance.c src/afl/instance.h \
	src/afl/peer.c src/afl/peer.h \
	src/afl/programs.c src/afl/programs.h \
	src/afl/queue.c src/afl/queue.h \
	src/afl/receipts.c src/afl/receipts.h \
	src/afl/resume.c src/afl/resume.h \
	src/afl/setup.c src/afl/setup.h \
	src/afl/showmap.c src/afl/showmap.h \
	src/afl/stats.c src/afl/stats.h \
	src/afl/sync.c src/afl/sync.h

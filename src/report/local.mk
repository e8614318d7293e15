libaafl_a_SOURCES += src/report/arena.c src/report/arena.h src/report/status.c src/report/status.h

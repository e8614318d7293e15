libaafl_a_SOURCES += src/report/status.c src/report/status.h

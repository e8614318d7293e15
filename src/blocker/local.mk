libaafl_a_SOURCES += src/blocker/blocker.c src/blocker/blocker.h

libaafl_a_SOURCES += src/finding/announcer.c src/finding/announcer.h

libaafl_a_SOURCES += src/base/error.c src/base/error.h src/base/json.c src/base/json.h

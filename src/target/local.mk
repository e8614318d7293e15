libaafl_a_SOURCES += src/target/target.c src/target/target.h

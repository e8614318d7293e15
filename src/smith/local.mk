pkglibexec_PROGRAMS += aafl-smith
aafl_smith_SOURCES = src/smith/main.c

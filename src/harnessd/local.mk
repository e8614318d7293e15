sbin_PROGRAMS += aafl-harnessd
aafl_harnessd_SOURCES = src/harnessd/main.c

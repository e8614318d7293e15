sbin_PROGRAMS += aafl-stalld
aafl_stalld_SOURCES = src/stalld/allowance.c src/stalld/allowance.h src/stalld/main.c

pkglibexec_PROGRAMS += aafl-reaper
aafl_reaper_SOURCES = src/stalld/reaper.c
aafl_reaper_LDADD =

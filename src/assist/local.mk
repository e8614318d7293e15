# What describes a blocker runs in aafl-worker; the rest in aafl-adviser.
libengine_a_SOURCES += \
	src/assist/excerpts.c src/assist/listing.h src/assist/slice.c \
	src/assist/recording.c src/assist/recording.h
libaafl_a_SOURCES += \
	src/assist/briefing.c src/assist/briefing.h \
	src/assist/candidate.c src/assist/candidate.h \
	src/assist/consult.c src/assist/consult.h \
	src/assist/ghidra.c src/assist/ghidra.h \
	src/assist/script.c src/assist/script.h

dist_prompts_DATA += data/prompts/solve.md data/prompts/solve-repair.md data/prompts/solve-system.md
ghidradir = $(pkgdatadir)/ghidra
dist_ghidra_DATA = data/ghidra/DescribeBlocker.java
dist_ghidra_SCRIPTS = data/ghidra/describe.sh

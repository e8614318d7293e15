bin_PROGRAMS += aafl
aafl_SOURCES = src/cli/main.c src/cli/commands.h src/cli/options.c src/cli/options.h
aafl_SOURCES += src/cli/explain.c src/cli/request.c src/cli/request.h src/cli/solve.c
aafl_SOURCES += src/cli/status.c
aafl_SOURCES += src/cli/campaign.c src/cli/foreground.c src/cli/foreground.h src/cli/service.c src/cli/service.h
aafl_SOURCES += src/cli/arena.c src/cli/library.c src/cli/library.h src/cli/steps.c
aafl_SOURCES += src/cli/templates.c
aafl_SOURCES += src/cli/solving.c src/cli/solving.h

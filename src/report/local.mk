libaafl_a_SOURCES += \
	src/report/advice.c src/report/advice.h \
	src/report/arena.c src/report/arena.h \
	src/report/board.c src/report/board.h \
	src/report/canvas.c src/report/canvas.h \
	src/report/capture.c src/report/capture.h \
	src/report/chart.c src/report/chart.h \
	src/report/crashes.c src/report/crashes.h \
	src/report/excerpt.c src/report/excerpt.h \
	src/report/facts.c src/report/facts.h \
	src/report/lcov.c src/report/lcov.h \
	src/report/markup.c src/report/markup.h \
	src/report/metrics.c src/report/metrics.h \
	src/report/overview.c src/report/overview.h \
	src/report/page.c src/report/page.h \
	src/report/page_arena.c \
	src/report/page_campaign.c \
	src/report/panels.c src/report/panels.h \
	src/report/plot.c src/report/plot.h \
	src/report/publish.c src/report/publish.h \
	src/report/scope.c src/report/scope.h \
	src/report/status.c src/report/status.h \
	src/report/terminal.c src/report/terminal.h \
	src/report/watch.c src/report/watch.h \
	src/report/wording.c src/report/wording.h

# Only the programs that open the terminal view link curses.
src/report/terminal.$(OBJEXT): CPPFLAGS += $(CURSES_CFLAGS)

EXTRA_DIST += data/report/page.css
BUILT_SOURCES += page-style.inc
CLEANFILES += page-style.inc
src/report/page.$(OBJEXT): page-style.inc
page-style.inc: data/report/page.css Makefile
	$(AM_V_GEN)$(QUOTE_AS_C) "$(srcdir)/data/report/page.css" >$@.new && mv $@.new $@

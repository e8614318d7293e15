libaafl_a_SOURCES += \
	src/report/report_files.c src/report/report_files.h

libaafl_a_SOURCES += \
	src/report/data/advice.c src/report/data/advice.h \
	src/report/data/blocker_places.c src/report/data/blocker_places.h \
	src/report/data/coverage_chart.c src/report/data/coverage_chart.h \
	src/report/data/crash_list.c src/report/data/crash_list.h \
	src/report/data/invocation.c src/report/data/invocation.h \
	src/report/data/lcov_export.c src/report/data/lcov_export.h \
	src/report/data/line_coverage.c src/report/data/line_coverage.h \
	src/report/data/report_content.c src/report/data/report_content.h \
	src/report/data/source_excerpt.c src/report/data/source_excerpt.h \
	src/report/data/status_scope.c src/report/data/status_scope.h \
	src/report/data/wording.c src/report/data/wording.h

libaafl_a_SOURCES += \
	src/report/html/arena_page.c src/report/html/arena_page.h \
	src/report/html/campaign_page.c src/report/html/campaign_page.h \
	src/report/html/coverage_plot.c src/report/html/coverage_plot.h \
	src/report/html/finding_section.c src/report/html/finding_section.h \
	src/report/html/html_page.c src/report/html/html_page.h \
	src/report/html/markup.c src/report/html/markup.h \
	src/report/html/source_section.c src/report/html/source_section.h

libaafl_a_SOURCES += \
	src/report/text/arena_text.c src/report/text/arena_text.h \
	src/report/text/metrics.c src/report/text/metrics.h \
	src/report/text/overview_text.c src/report/text/overview_text.h \
	src/report/text/status_text.c src/report/text/status_text.h

libaafl_a_SOURCES += \
	src/report/tui/canvas.c src/report/tui/canvas.h \
	src/report/tui/live_view.c src/report/tui/live_view.h \
	src/report/tui/panels.c src/report/tui/panels.h \
	src/report/tui/screen_layout.c src/report/tui/screen_layout.h \
	src/report/tui/stderr_capture.c src/report/tui/stderr_capture.h \
	src/report/tui/terminal.c src/report/tui/terminal.h

# Only the programs that open the terminal view link curses.
src/report/tui/terminal.$(OBJEXT): CPPFLAGS += $(CURSES_CFLAGS)

EXTRA_DIST += data/report/page.css
BUILT_SOURCES += page-style.inc
CLEANFILES += page-style.inc
src/report/html/html_page.$(OBJEXT): page-style.inc
page-style.inc: data/report/page.css Makefile
	$(AM_V_GEN)$(QUOTE_AS_C) "$(srcdir)/data/report/page.css" >$@.new && mv $@.new $@

libaafl_a_SOURCES += \
	src/findings/crash_watch.c src/findings/crash_watch.h \
	src/findings/finding_announcer.c src/findings/finding_announcer.h

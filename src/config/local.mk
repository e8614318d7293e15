libaafl_a_SOURCES += \
	src/config/arena.c src/config/arena.h \
	src/config/assignments.c src/config/assignments.h \
	src/config/document.c src/config/document.h \
	src/config/library.c src/config/library.h \
	src/config/settings.c src/config/settings.h

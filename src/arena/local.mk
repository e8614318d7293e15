libaafl_a_SOURCES += \
	src/arena/bundle.c \
	src/arena/counsel.c src/arena/counsel.h src/arena/gaps.c src/arena/judge.c src/arena/workers.c \
	src/arena/place.c src/arena/place.h \
	src/arena/pool.c \
	src/arena/relocate.c src/arena/relocate.h \
	src/arena/run.c src/arena/run.h \
	src/arena/summary.c \
	src/arena/targets.c

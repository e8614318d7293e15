libaafl_a_SOURCES += \
	src/strategy/api_sequencing.c \
	src/strategy/config.c \
	src/strategy/harness_variant.c \
	src/strategy/high_value.c \
	src/strategy/recently_changed.c \
	src/strategy/strategy.c src/strategy/strategy.h \
	src/strategy/uncovered.c

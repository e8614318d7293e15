libaafl_a_SOURCES += \
	src/generate/api.c src/generate/api.h \
	src/generate/buffers.c \
	src/generate/call.c \
	src/generate/callbacks.c \
	src/generate/design.c src/generate/design.h \
	src/generate/kinds.c \
	src/generate/knobs.c src/generate/knobs.h \
	src/generate/names.c src/generate/names.h \
	src/generate/objects.c \
	src/generate/roles.c \
	src/generate/source.c src/generate/source.h \
	src/generate/values.c \
	src/generate/writer.c src/generate/writer.h

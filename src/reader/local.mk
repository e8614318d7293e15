# The only program that links libclang.
pkglibexec_PROGRAMS += aafl-reader
aafl_reader_LDADD = libaafl.a $(CORE_LIBS) $(CLANG_LIBS) -lm
aafl_reader_SOURCES = \
	src/reader/bodies.c \
	src/reader/cursors.c \
	src/reader/declarations.c \
	src/reader/evidence.c \
	src/reader/headers.c \
	src/reader/main.c \
	src/reader/reader.h \
	src/reader/tokens.c \
	src/reader/types.c \
	src/reader/usage.c

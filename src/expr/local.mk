libengine_a_SOURCES += src/expr/build.h src/expr/graph.c src/expr/graph.h src/expr/literal.c \
	src/expr/literal.h src/expr/offsets.c src/expr/offsets.h src/expr/op.c src/expr/op.h src/expr/print.c \
	src/expr/print.h src/expr/range.c src/expr/range.h src/expr/simplify.c src/expr/slice.c src/expr/slice.h
libengine_a_SOURCES += src/expr/smtlib.c src/expr/smtlib.h

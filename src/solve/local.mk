libengine_a_SOURCES += src/solve/address.c src/solve/address.h src/solve/agenda.c src/solve/agenda.h \
	src/solve/attempt.c src/solve/attempt.h src/solve/basis.c src/solve/basis.h src/solve/cache.c \
	src/solve/cache.h src/solve/candidates.c src/solve/candidates.h src/solve/congruence.c src/solve/descend.c \
	src/solve/digits.c \
	src/solve/diverge.c src/solve/diverge.h src/solve/eliminate.c src/solve/enumerate.c src/solve/explore.c \
	src/solve/explore.h src/solve/fields.c src/solve/fields.h src/solve/lifting.c src/solve/meet.c \
	src/solve/odometer.c src/solve/odometer.h src/solve/problem.c src/solve/problem.h src/solve/query.c \
	src/solve/query.h src/solve/rank.c src/solve/rank.h src/solve/resize.c src/solve/resize.h src/solve/side.c \
	src/solve/side.h src/solve/smt.c src/solve/smt.h src/solve/smt_encode.c src/solve/smt_encode.h \
	src/solve/splice.c src/solve/splice.h src/solve/survey.c src/solve/survey.h src/solve/windows.c
libengine_a_SOURCES += src/solve/checksum.c src/solve/checksum.h src/solve/counterpart.c src/solve/counterpart.h \
	src/solve/guardbook.c src/solve/guardbook.h src/solve/repair.c src/solve/repair.h src/solve/variants.c \
	src/solve/variants.h src/solve/reach.c src/solve/reach.h src/solve/uses.c src/solve/uses.h
libengine_a_SOURCES += src/solve/operand.c src/solve/operand.h src/solve/structure.c src/solve/structure.h
libengine_a_SOURCES += src/solve/example.c src/solve/example.h src/solve/preference.c src/solve/preference.h
libengine_a_SOURCES += src/solve/narrate.c src/solve/narrate.h
libengine_a_SOURCES += src/solve/aim.c src/solve/aim.h src/solve/asked.c src/solve/asked.h src/solve/bounds.c \
	src/solve/detour.c src/solve/passes.c src/solve/stretch.c

libengine_a_SOURCES += src/arch/amd64.c src/arch/amd64.h src/arch/amd64_helpers.c src/arch/amd64_registers.c \
	src/arch/arch.h src/arch/code.h src/arch/emit.c src/arch/emit.h src/arch/lift.c src/arch/lower_scalar.c \
	src/arch/lower_vector.c
libengine_a_SOURCES += src/arch/amd64_force.c
libaafl_a_SOURCES += src/arch/processor.c src/arch/processor.h

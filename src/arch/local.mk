libaafl_a_SOURCES += src/arch/processor.c src/arch/processor.h
libengine_a_SOURCES += src/arch/arch.c src/arch/arch.h src/arch/bytes.h src/arch/code.h src/arch/decode.c \
	src/arch/decode.h src/arch/emit.c src/arch/emit.h src/arch/lift.c src/arch/lower_scalar.c \
	src/arch/lower_vector.c src/arch/vex.c src/arch/vex.h
libengine_a_SOURCES += src/arch/amd64.c src/arch/amd64.h src/arch/amd64_force.c src/arch/amd64_helpers.c \
	src/arch/amd64_registers.c src/arch/x86.c
libengine_a_SOURCES += src/arch/arm.c src/arch/arm.h src/arch/arm_flags.c src/arch/arm_flags.h src/arch/arm_force.c \
	src/arch/arm_lift.c src/arch/arm64.c
libengine_a_SOURCES += src/arch/mips.c src/arch/mips.h src/arch/mips_fields.h src/arch/mips_float.c \
	src/arch/mips_lift.c src/arch/x87.c src/arch/x87.h src/arch/ppc.c

libaafl_a_SOURCES += src/target/emulator.c src/target/emulator.h src/target/target.c src/target/target.h
libaafl_a_SOURCES += src/target/habits.c src/target/habits.h src/target/manifest.c src/target/manifest.h
libengine_a_SOURCES += src/target/launch.c src/target/launch.h \
	src/target/maps.c src/target/maps.h src/target/module.c src/target/module.h src/target/process.c \
	src/target/process.h src/target/redirect.c src/target/redirect.h src/target/source.c src/target/source.h
libengine_a_SOURCES += src/target/patch.c src/target/patch.h src/target/replay.c src/target/replay.h
libengine_a_SOURCES += src/target/emulated.c src/target/emulated.h src/target/guest_call.c src/target/guest_call.h \
	src/target/host.c src/target/host.h src/target/qemu_command.c src/target/qemu_command.h src/target/stub.c \
	src/target/stub.h src/target/tasks.c src/target/tasks.h
libengine_a_SOURCES += src/target/routines.c src/target/routines.h

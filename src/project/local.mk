libaafl_a_SOURCES += \
	src/project/campaign.c src/project/campaign.h \
	src/project/crash_watch.c src/project/crash_watch.h \
	src/project/duty.c src/project/duty.h \
	src/project/grant.c src/project/grant.h \
	src/project/known_server.c src/project/known_server.h \
	src/project/project.c src/project/project.h \
	src/project/units.c src/project/units.h

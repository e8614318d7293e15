libaafl_a_SOURCES += \
	src/campaign/backoff.c src/campaign/backoff.h \
	src/campaign/builds.c src/campaign/builds.h \
	src/campaign/campaign.c src/campaign/campaign.h \
	src/campaign/context.h \
	src/campaign/fleet.c src/campaign/fleet.h \
	src/campaign/footprint.c src/campaign/footprint.h \
	src/campaign/gains.c src/campaign/gains.h \
	src/campaign/injector.c src/campaign/injector.h \
	src/campaign/invocation.c src/campaign/invocation.h \
	src/campaign/lock.c src/campaign/lock.h \
	src/campaign/observer.c src/campaign/observer.h \
	src/campaign/plan.c src/campaign/plan.h \
	src/campaign/planner.c src/campaign/planner.h \
	src/campaign/probe.c src/campaign/probe.h \
	src/campaign/progress.c src/campaign/progress.h \
	src/campaign/scout.c src/campaign/scout.h \
	src/campaign/seeds.c src/campaign/seeds.h \
	src/campaign/stall.c src/campaign/stall.h \
	src/campaign/survey.c src/campaign/survey.h \
	src/campaign/suspects.c src/campaign/suspects.h \
	src/campaign/tool.c src/campaign/tool.h

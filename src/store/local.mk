libaafl_a_SOURCES += \
	src/store/activity.c src/store/activity.h \
	src/store/accounts.c src/store/accounts.h \
	src/store/arenas.c src/store/arenas.h \
	src/store/blockers.c src/store/blockers.h \
	src/store/campaigns.c src/store/campaigns.h \
	src/store/claims.c src/store/claims.h \
	src/store/cluster.c src/store/cluster.h \
	src/store/cluster_layout.h \
	src/store/connection.h \
	src/store/escape.c src/store/escape.h \
	src/store/guards.c src/store/guards.h \
	src/store/history.c src/store/history.h \
	src/store/manifests.c src/store/manifests.h \
	src/store/harvest.c src/store/harvest.h \
	src/store/load.c src/store/load.h \
	src/store/programs.c src/store/programs.h \
	src/store/query.c src/store/query.h \
	src/store/rebuild.c \
	src/store/record.h \
	src/store/retention.c src/store/retention.h \
	src/store/schema.c src/store/schema.h \
	src/store/seats.c src/store/seats.h \
	src/store/secrets.c src/store/secrets.h \
	src/store/solutions.c src/store/solutions.h \
	src/store/status.c src/store/status.h \
	src/store/store.c src/store/store.h \
	src/store/templates.c src/store/templates.h \
	src/store/watch.c src/store/watch.h

# In the order in which they are applied. Each becomes one string of schema_steps[].
schema_files = data/schema/001-campaigns.sql data/schema/002-guards.sql data/schema/003-arenas.sql \
	data/schema/004-models.sql data/schema/005-templates.sql data/schema/006-fleet.sql data/schema/007-views.sql
EXTRA_DIST += $(schema_files)
BUILT_SOURCES += schema-steps.inc
CLEANFILES += schema-steps.inc
src/store/schema.$(OBJEXT): schema-steps.inc
schema-steps.inc: $(schema_files) Makefile
	$(AM_V_GEN)for file in $(schema_files); do \
		$(QUOTE_AS_C) "$(srcdir)/$$file" && echo , || exit; \
	done >$@.new && mv $@.new $@

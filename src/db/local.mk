libaafl_a_SOURCES += \
	src/db/erasure.c src/db/erasure.h \
	src/db/known_server.c src/db/known_server.h \
	src/db/private_cluster.c src/db/private_cluster.h \
	src/db/schema.c src/db/schema.h \
	src/db/sql_query.c src/db/sql_query.h \
	src/db/sql_result.c src/db/sql_result.h \
	src/db/store.c src/db/store.h \
	src/db/store_connection.h \
	src/db/store_load.c src/db/store_load.h \
	src/db/store_secrets.c src/db/store_secrets.h \
	src/db/store_wait.c src/db/store_wait.h \
	src/db/store_watch.c src/db/store_watch.h \
	src/db/text_escape.c src/db/text_escape.h

libaafl_a_SOURCES += \
	src/db/server/cluster_layout.h \
	src/db/server/postgres_paths.c src/db/server/postgres_paths.h

libaafl_a_SOURCES += \
	src/db/tables/blocker_row.h \
	src/db/tables/store_activity.c src/db/tables/store_activity.h \
	src/db/tables/store_arenas.c src/db/tables/store_arenas.h \
	src/db/tables/store_blind_spots.c src/db/tables/store_blind_spots.h \
	src/db/tables/store_blockers.c src/db/tables/store_blockers.h \
	src/db/tables/store_campaigns.c src/db/tables/store_campaigns.h \
	src/db/tables/store_claims.c src/db/tables/store_claims.h \
	src/db/tables/store_failed_runs.c src/db/tables/store_failed_runs.h \
	src/db/tables/store_guards.c src/db/tables/store_guards.h \
	src/db/tables/store_harvest.c src/db/tables/store_harvest.h \
	src/db/tables/store_history.c src/db/tables/store_history.h \
	src/db/tables/store_manifests.c src/db/tables/store_manifests.h \
	src/db/tables/store_rebuild.c \
	src/db/tables/store_retention.c src/db/tables/store_retention.h \
	src/db/tables/store_solver_cores.c src/db/tables/store_solver_cores.h \
	src/db/tables/store_solutions.c src/db/tables/store_solutions.h \
	src/db/tables/store_status.c src/db/tables/store_status.h \
	src/db/tables/store_work_counts.c src/db/tables/store_work_counts.h \
	src/db/tables/store_templates.c src/db/tables/store_templates.h

libaafl_a_SOURCES += \
	src/db/llm/store_accounts.c src/db/llm/store_accounts.h \
	src/db/llm/store_questions.c src/db/llm/store_questions.h

# In the order in which they are applied. Each becomes one string of schema_steps[].
schema_files = data/schema/001-campaigns.sql data/schema/002-guards.sql data/schema/003-arenas.sql \
	data/schema/004-models.sql data/schema/005-templates.sql data/schema/006-fleet.sql data/schema/007-views.sql \
	data/schema/008-status.sql data/schema/009-failed-runs.sql data/schema/010-privacy.sql \
	data/schema/011-quick-pass.sql data/schema/012-solution-numbers.sql data/schema/013-solver-rights.sql \
	data/schema/014-blind-spots.sql data/schema/015-core-time.sql data/schema/016-questions.sql
EXTRA_DIST += $(schema_files)
BUILT_SOURCES += schema-steps.inc
CLEANFILES += schema-steps.inc
src/db/schema.$(OBJEXT): schema-steps.inc
schema-steps.inc: $(schema_files) Makefile
	$(AM_V_GEN)for file in $(schema_files); do \
		$(QUOTE_AS_C) "$(srcdir)/$$file" && echo , || exit; \
	done >$@.new && mv $@.new $@

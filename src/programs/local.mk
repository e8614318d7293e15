bin_PROGRAMS += aafl
aafl_SOURCES = \
	src/programs/aafl/arena_command.c \
	src/programs/aafl/arena_replay.c src/programs/aafl/arena_replay.h \
	src/programs/aafl/campaign_command.c \
	src/programs/aafl/check_command.c \
	src/programs/aafl/check_host.c src/programs/aafl/check_host.h \
	src/programs/aafl/check_llm.c src/programs/aafl/check_llm.h \
	src/programs/aafl/check_verdicts.c src/programs/aafl/check_verdicts.h \
	src/programs/aafl/clean_command.c \
	src/programs/aafl/command_options.c src/programs/aafl/command_options.h \
	src/programs/aafl/commands.h \
	src/programs/aafl/explain_command.c \
	src/programs/aafl/findings_command.c \
	src/programs/aafl/findings_place.c src/programs/aafl/findings_place.h \
	src/programs/aafl/foreground_campaign.c src/programs/aafl/foreground_campaign.h \
	src/programs/aafl/grant_command.c \
	src/programs/aafl/library_commands.c \
	src/programs/aafl/library_options.c src/programs/aafl/library_options.h \
	src/programs/aafl/main.c \
	src/programs/aafl/report_command.c \
	src/programs/aafl/solve_command.c \
	src/programs/aafl/solve_options.c src/programs/aafl/solve_options.h \
	src/programs/aafl/solve_rounds.c src/programs/aafl/solve_rounds.h \
	src/programs/aafl/status_command.c \
	src/programs/aafl/status_subject.c src/programs/aafl/status_subject.h \
	src/programs/aafl/templates_command.c
aafl_LDADD = $(LDADD) $(CURSES_LIBS)

sbin_PROGRAMS += aafl-stalld
aafl_stalld_SOURCES = src/programs/aafl-stalld/main.c

sbin_PROGRAMS += aafl-solverd
aafl_solverd_SOURCES = src/programs/aafl-solverd/main.c

sbin_PROGRAMS += aafl-harnessd
aafl_harnessd_SOURCES = src/programs/aafl-harnessd/main.c

pkglibexec_PROGRAMS += aafl-worker
aafl_worker_SOURCES = \
	src/programs/aafl-worker/census_job.c \
	src/programs/aafl-worker/describe_job.c \
	src/programs/aafl-worker/generator_job.c \
	src/programs/aafl-worker/main.c \
	src/programs/aafl-worker/marker_job.c \
	src/programs/aafl-worker/patch_job.c \
	src/programs/aafl-worker/quick_pass_job.c \
	src/programs/aafl-worker/repair_job.c \
	src/programs/aafl-worker/screen_job.c \
	src/programs/aafl-worker/script_job.c \
	src/programs/aafl-worker/solving_job.c \
	src/programs/aafl-worker/staged_files.c src/programs/aafl-worker/staged_files.h \
	src/programs/aafl-worker/survey_job.c \
	src/programs/aafl-worker/triage_job.c \
	src/programs/aafl-worker/uncovered_job.c \
	src/programs/aafl-worker/worker_job.c src/programs/aafl-worker/worker_job.h
aafl_worker_LDADD = $(ENGINE_LDADD)

pkglibexec_PROGRAMS += aafl-smith
aafl_smith_SOURCES = src/programs/aafl-smith/main.c

# The only program that links libclang.
pkglibexec_PROGRAMS += aafl-reader
aafl_reader_SOURCES = \
	src/harness/reader/api_reader.h \
	src/harness/reader/call_examples.c src/harness/reader/call_examples.h \
	src/harness/reader/call_graph.c src/harness/reader/call_graph.h \
	src/harness/reader/call_sites.c src/harness/reader/call_sites.h \
	src/harness/reader/clang_cursors.c src/harness/reader/clang_cursors.h \
	src/harness/reader/contract_evidence.c src/harness/reader/contract_evidence.h \
	src/harness/reader/declarations.c src/harness/reader/declarations.h \
	src/harness/reader/header_set.c src/harness/reader/header_set.h \
	src/harness/reader/source_tokens.c src/harness/reader/source_tokens.h \
	src/harness/reader/type_description.c src/harness/reader/type_description.h \
	src/programs/aafl-reader/main.c
aafl_reader_LDADD = libaafl.a $(CORE_LIBS) $(CLANG_LIBS) -lm

pkglibexec_PROGRAMS += aafl-adviser
aafl_adviser_SOURCES = src/programs/aafl-adviser/main.c
aafl_adviser_LDADD = $(LDADD) $(CURL_LIBS)

pkglibexec_PROGRAMS += aafl-dbkeeper
aafl_dbkeeper_SOURCES = \
	src/db/server/data_folders.c src/db/server/data_folders.h \
	src/db/server/postgres_programs.c src/db/server/postgres_programs.h \
	src/db/server/server_account.c src/db/server/server_account.h \
	src/db/server/server_supervisor.c src/db/server/server_supervisor.h \
	src/db/server/server_upgrade.c src/db/server/server_upgrade.h \
	src/programs/aafl-dbkeeper/main.c

pkglibexec_PROGRAMS += aafl-database
aafl_database_SOURCES = src/programs/aafl-database/main.c

pkglibexec_PROGRAMS += aafl-project
aafl_project_SOURCES = src/programs/aafl-project/main.c

pkglibexec_PROGRAMS += aafl-reaper
aafl_reaper_SOURCES = src/programs/aafl-reaper/main.c
aafl_reaper_LDADD =

# The modules below are loaded into other programs, so they link nothing but libc.
module_cflags = $(AM_CFLAGS) -fPIC -fvisibility=hidden

# These two are loaded into afl-fuzz.
pkglibexec_PROGRAMS += aafl-mutator.so
aafl_mutator_so_SOURCES = \
	src/campaign/mutator/call_path.c src/campaign/mutator/call_path.h \
	src/campaign/mutator/fuzzer_pause.c src/campaign/mutator/fuzzer_pause.h \
	src/campaign/mutator/fuzzer_stages.c src/campaign/mutator/fuzzer_stages.h \
	src/campaign/mutator/fuzzer_state.c src/campaign/mutator/fuzzer_state.h \
	src/campaign/mutator/mutator_protocol.h \
	src/campaign/mutator/poll_interval.h \
	src/campaign/mutator/solution_inbox.c src/campaign/mutator/solution_inbox.h \
	src/campaign/mutator/token_stage.c src/campaign/mutator/token_stage.h \
	src/programs/aafl-mutator/mutator_hooks.c
aafl_mutator_so_LDADD =
aafl_mutator_so_CFLAGS = $(module_cflags)
aafl_mutator_so_LDFLAGS = -shared

pkglibexec_PROGRAMS += aafl-cmplog.so
aafl_cmplog_so_SOURCES = src/programs/aafl-cmplog/cmplog_preload.c
aafl_cmplog_so_LDADD =
aafl_cmplog_so_CFLAGS = $(module_cflags)
aafl_cmplog_so_LDFLAGS = -shared

# This one is loaded into patched binaries.
pkglibexec_PROGRAMS += aafl-audit.so
aafl_audit_so_SOURCES = src/programs/aafl-audit/library_audit.c
aafl_audit_so_LDADD =
aafl_audit_so_CFLAGS = $(module_cflags)
aafl_audit_so_LDFLAGS = -shared

# This one is loaded into programs that were built for libFuzzer or honggfuzz.
pkglibexec_PROGRAMS += aafl-forkserver.so
aafl_forkserver_so_SOURCES = \
	src/programs/aafl-forkserver/fork_server_preload.c \
	src/programs/aafl-forkserver/loaded_elf.c src/programs/aafl-forkserver/loaded_elf.h \
	src/programs/aafl-forkserver/sanitizer_coverage.c src/programs/aafl-forkserver/sanitizer_coverage.h
aafl_forkserver_so_LDADD =
aafl_forkserver_so_CFLAGS = $(module_cflags)
aafl_forkserver_so_LDFLAGS = -shared

# This one is loaded into PostgreSQL's programs.
pkglibexec_PROGRAMS += aafl-passwd.so
aafl_passwd_so_SOURCES = src/programs/aafl-passwd/passwd_preload.c
aafl_passwd_so_LDADD =
aafl_passwd_so_CFLAGS = $(AM_CFLAGS) -fPIC
aafl_passwd_so_LDFLAGS = -shared

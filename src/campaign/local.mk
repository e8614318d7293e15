libaafl_a_SOURCES += \
	src/campaign/campaign.c src/campaign/campaign.h \
	src/campaign/campaign_progress.c src/campaign/campaign_progress.h \
	src/campaign/llm_policy.c src/campaign/llm_policy.h \
	src/campaign/retention_timer.c src/campaign/retention_timer.h \
	src/campaign/target_builds.c src/campaign/target_builds.h

libaafl_a_SOURCES += \
	src/campaign/afl/afl_arguments.c src/campaign/afl/afl_arguments.h \
	src/campaign/afl/afl_console.c src/campaign/afl/afl_console.h \
	src/campaign/afl/afl_crashes.c src/campaign/afl/afl_crashes.h \
	src/campaign/afl/afl_dictionary.c src/campaign/afl/afl_dictionary.h \
	src/campaign/afl/afl_file.c src/campaign/afl/afl_file.h \
	src/campaign/afl/afl_findings.c src/campaign/afl/afl_findings.h \
	src/campaign/afl/afl_instance.c src/campaign/afl/afl_instance.h \
	src/campaign/afl/afl_peer.c src/campaign/afl/afl_peer.h \
	src/campaign/afl/afl_process.c src/campaign/afl/afl_process.h \
	src/campaign/afl/afl_programs.c src/campaign/afl/afl_programs.h \
	src/campaign/afl/afl_queue.c src/campaign/afl/afl_queue.h \
	src/campaign/afl/afl_receipts.c src/campaign/afl/afl_receipts.h \
	src/campaign/afl/afl_resume.c src/campaign/afl/afl_resume.h \
	src/campaign/afl/afl_setup.c src/campaign/afl/afl_setup.h \
	src/campaign/afl/afl_showmap.c src/campaign/afl/afl_showmap.h \
	src/campaign/afl/afl_stats.c src/campaign/afl/afl_stats.h \
	src/campaign/afl/afl_sync.c src/campaign/afl/afl_sync.h

libaafl_a_SOURCES += \
	src/campaign/bypass/bypass_budget.c src/campaign/bypass/bypass_budget.h \
	src/campaign/bypass/bypassed_guards.c src/campaign/bypass/bypassed_guards.h \
	src/campaign/bypass/patched_campaign.c src/campaign/bypass/patched_campaign.h \
	src/campaign/bypass/patched_fuzzers.c src/campaign/bypass/patched_fuzzers.h \
	src/campaign/bypass/repair_backlog.c src/campaign/bypass/repair_backlog.h \
	src/campaign/bypass/repair_outcomes.c src/campaign/bypass/repair_outcomes.h \
	src/campaign/bypass/repair_queue.c src/campaign/bypass/repair_queue.h

libaafl_a_SOURCES += \
	src/campaign/cores/campaign_context.h \
	src/campaign/cores/core_activity.c src/campaign/cores/core_activity.h \
	src/campaign/cores/core_scheduler.c src/campaign/cores/core_scheduler.h \
	src/campaign/cores/core_shares.c src/campaign/cores/core_shares.h \
	src/campaign/cores/edge_credits.c src/campaign/cores/edge_credits.h

libaafl_a_SOURCES += \
	src/campaign/discovery/accept_marker.c src/campaign/discovery/accept_marker.h \
	src/campaign/discovery/blocker_ages.c src/campaign/discovery/blocker_ages.h \
	src/campaign/discovery/blocker_discovery.c src/campaign/discovery/blocker_discovery.h \
	src/campaign/discovery/campaign_aim.c src/campaign/discovery/campaign_aim.h \
	src/campaign/discovery/function_census.c src/campaign/discovery/function_census.h \
	src/campaign/discovery/quick_worker.c src/campaign/discovery/quick_worker.h \
	src/campaign/discovery/survey_request.c src/campaign/discovery/survey_request.h \
	src/campaign/discovery/uncovered_worker.c src/campaign/discovery/uncovered_worker.h

libaafl_a_SOURCES += \
	src/campaign/fuzzers/fuzzer_group.c src/campaign/fuzzers/fuzzer_group.h \
	src/campaign/fuzzers/orphaned_fuzzers.c src/campaign/fuzzers/orphaned_fuzzers.h

libaafl_a_SOURCES += \
	src/campaign/inject/corpus_bridge.c src/campaign/inject/corpus_bridge.h \
	src/campaign/inject/corpus_instance.c src/campaign/inject/corpus_instance.h \
	src/campaign/inject/fuzzer_artifacts.c src/campaign/inject/fuzzer_artifacts.h \
	src/campaign/inject/import_tracker.c src/campaign/inject/import_tracker.h \
	src/campaign/inject/solution_injector.c src/campaign/inject/solution_injector.h

libaafl_a_SOURCES += \
	src/campaign/observe/build_watch.c src/campaign/observe/build_watch.h \
	src/campaign/observe/edge_gains.c src/campaign/observe/edge_gains.h \
	src/campaign/observe/queue_cursors.c src/campaign/observe/queue_cursors.h \
	src/campaign/observe/queue_observer.c src/campaign/observe/queue_observer.h \
	src/campaign/observe/stall_clock.c src/campaign/observe/stall_clock.h

libaafl_a_SOURCES += \
	src/campaign/setup/campaign_lock.c src/campaign/setup/campaign_lock.h \
	src/campaign/setup/campaign_plan.c src/campaign/setup/campaign_plan.h \
	src/campaign/setup/corpus_fuzzer.c src/campaign/setup/corpus_fuzzer.h \
	src/campaign/setup/fuzzer_command.c src/campaign/setup/fuzzer_command.h \
	src/campaign/setup/fuzzer_seeds.c src/campaign/setup/fuzzer_seeds.h \
	src/campaign/setup/new_directories.c src/campaign/setup/new_directories.h \
	src/campaign/setup/plan_builder.c src/campaign/setup/plan_builder.h \
	src/campaign/setup/project_plan.c src/campaign/setup/project_plan.h \
	src/campaign/setup/remaining_duration.c src/campaign/setup/remaining_duration.h \
	src/campaign/setup/target_probe.c src/campaign/setup/target_probe.h

libaafl_a_SOURCES += \
	src/campaign/solving/claim_attempt.c src/campaign/solving/claim_attempt.h \
	src/campaign/solving/file_cache.c src/campaign/solving/file_cache.h \
	src/campaign/solving/host_probe.c src/campaign/solving/host_probe.h \
	src/campaign/solving/llm_queue.c src/campaign/solving/llm_queue.h \
	src/campaign/solving/local_files.c src/campaign/solving/local_files.h \
	src/campaign/solving/local_solver.c src/campaign/solving/local_solver.h \
	src/campaign/solving/question_attempt.c src/campaign/solving/question_attempt.h \
	src/campaign/solving/solver_host.c src/campaign/solving/solver_host.h \
	src/campaign/solving/solver_scheduler.c src/campaign/solving/solver_scheduler.h \
	src/campaign/solving/stored_target.c src/campaign/solving/stored_target.h \
	src/campaign/solving/target_upload.c src/campaign/solving/target_upload.h \
	src/campaign/solving/template_harvest.c src/campaign/solving/template_harvest.h \
	src/campaign/solving/template_memory.c src/campaign/solving/template_memory.h

libaafl_a_SOURCES += \
	src/campaign/triage/campaign_triage.c src/campaign/triage/campaign_triage.h \
	src/campaign/triage/triage_backlog.c src/campaign/triage/triage_backlog.h \
	src/campaign/triage/triage_target.c src/campaign/triage/triage_target.h

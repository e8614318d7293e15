libaafl_a_SOURCES += \
	src/harness/api/api.c src/harness/api/api.h \
	src/harness/api/api_analysis.c src/harness/api/api_analysis.h \
	src/harness/api/argument_roles.c src/harness/api/argument_roles.h \
	src/harness/api/buffer_sizes.c src/harness/api/buffer_sizes.h \
	src/harness/api/contract.c src/harness/api/contract.h \
	src/harness/api/header_comments.c src/harness/api/header_comments.h \
	src/harness/api/inferred_rules.c src/harness/api/inferred_rules.h \
	src/harness/api/name_words.c src/harness/api/name_words.h \
	src/harness/api/object_kinds.c src/harness/api/object_kinds.h \
	src/harness/api/restrictions.c src/harness/api/restrictions.h

libaafl_a_SOURCES += \
	src/harness/arena/arena_run.c src/harness/arena/arena_run.h \
	src/harness/arena/build_config.c src/harness/arena/build_config.h \
	src/harness/arena/compiled_files.c src/harness/arena/compiled_files.h \
	src/harness/arena/earlier_corpora.c src/harness/arena/earlier_corpora.h \
	src/harness/arena/harness_designs.c src/harness/arena/harness_designs.h \
	src/harness/arena/job_pool.c src/harness/arena/job_pool.h \
	src/harness/arena/run_contract.c src/harness/arena/run_contract.h \
	src/harness/arena/llm_drafts.c src/harness/arena/llm_drafts.h \
	src/harness/arena/llm_jobs.c src/harness/arena/llm_jobs.h \
	src/harness/arena/llm_judge.c src/harness/arena/llm_judge.h \
	src/harness/arena/llm_schedule.c src/harness/arena/llm_schedule.h \
	src/harness/arena/llm_targets.c src/harness/arena/llm_targets.h \
	src/harness/arena/run_directory.c src/harness/arena/run_directory.h \
	src/harness/arena/run_findings.c src/harness/arena/run_findings.h \
	src/harness/arena/run_relocation.c src/harness/arena/run_relocation.h \
	src/harness/arena/run_summary.c src/harness/arena/run_summary.h \
	src/harness/arena/run_totals.c src/harness/arena/run_totals.h \
	src/harness/arena/source_change.c src/harness/arena/source_change.h \
	src/harness/arena/target_queue.c src/harness/arena/target_queue.h \
	src/harness/arena/time_shares.c src/harness/arena/time_shares.h

libaafl_a_SOURCES += \
	src/harness/bundle/bundle.c src/harness/bundle/bundle.h \
	src/harness/bundle/bundle_corpora.c src/harness/bundle/bundle_corpora.h

libaafl_a_SOURCES += \
	src/harness/codegen/emit_call.c src/harness/codegen/emit_call.h \
	src/harness/codegen/emit_callbacks.c src/harness/codegen/emit_callbacks.h \
	src/harness/codegen/emit_objects.c src/harness/codegen/emit_objects.h \
	src/harness/codegen/emit_values.c src/harness/codegen/emit_values.h \
	src/harness/codegen/harness_design.c src/harness/codegen/harness_design.h \
	src/harness/codegen/harness_source.c src/harness/codegen/harness_source.h \
	src/harness/codegen/source_writer.c src/harness/codegen/source_writer.h

libaafl_a_SOURCES += \
	src/harness/library/branch_coverage.c src/harness/library/branch_coverage.h \
	src/harness/library/build_fingerprint.c src/harness/library/build_fingerprint.h \
	src/harness/library/build_products.c src/harness/library/build_products.h \
	src/harness/library/build_recipe.c src/harness/library/build_recipe.h \
	src/harness/library/counted_files.c src/harness/library/counted_files.h \
	src/harness/library/downloads.c src/harness/library/downloads.h \
	src/harness/library/embedded_files.c src/harness/library/embedded_files.h \
	src/harness/library/git_history.c src/harness/library/git_history.h \
	src/harness/library/library_analysis.c src/harness/library/library_analysis.h \
	src/harness/library/library_build.c src/harness/library/library_build.h \
	src/harness/library/library_seeds.c src/harness/library/library_seeds.h \
	src/harness/library/oss_fuzz.c src/harness/library/oss_fuzz.h \
	src/harness/library/private_files.c src/harness/library/private_files.h \
	src/harness/library/public_headers.c src/harness/library/public_headers.h \
	src/harness/library/read_watch.c src/harness/library/read_watch.h \
	src/harness/library/source_edits.c src/harness/library/source_edits.h \
	src/harness/library/source_fetch.c src/harness/library/source_fetch.h \
	src/harness/library/source_tree.c src/harness/library/source_tree.h \
	src/harness/library/toolchain.c src/harness/library/toolchain.h \
	src/harness/library/tracked_files.c src/harness/library/tracked_files.h

libaafl_a_SOURCES += \
	src/harness/plain/call_arguments.c src/harness/plain/call_arguments.h \
	src/harness/plain/call_context.c src/harness/plain/call_context.h \
	src/harness/plain/call_purposes.c src/harness/plain/call_purposes.h \
	src/harness/plain/example_usage.c src/harness/plain/example_usage.h \
	src/harness/plain/job_steps.c src/harness/plain/job_steps.h \
	src/harness/plain/main_jobs.c src/harness/plain/main_jobs.h \
	src/harness/plain/object_measures.c src/harness/plain/object_measures.h \
	src/harness/plain/plain_call.c src/harness/plain/plain_call.h \
	src/harness/plain/plain_input.c src/harness/plain/plain_input.h \
	src/harness/plain/plain_outcome.c src/harness/plain/plain_outcome.h \
	src/harness/plain/plain_plan.c src/harness/plain/plain_plan.h \
	src/harness/plain/plain_source.c src/harness/plain/plain_source.h \
	src/harness/plain/plain_values.c src/harness/plain/plain_values.h \
	src/harness/plain/step_selection.c src/harness/plain/step_selection.h \
	src/harness/plain/step_trial.c src/harness/plain/step_trial.h \
	src/harness/plain/step_writer.c src/harness/plain/step_writer.h

libaafl_a_SOURCES += \
	src/harness/records/arena_finding.c src/harness/records/arena_finding.h \
	src/harness/records/arena_spec.c src/harness/records/arena_spec.h \
	src/harness/records/harness_record.c src/harness/records/harness_record.h \
	src/harness/records/record_fields.c src/harness/records/record_fields.h

libaafl_a_SOURCES += \
	src/harness/reproducer/call_recording.c src/harness/reproducer/call_recording.h \
	src/harness/reproducer/finding_recheck.c src/harness/reproducer/finding_recheck.h \
	src/harness/reproducer/reproducer_file.c src/harness/reproducer/reproducer_file.h

libaafl_a_SOURCES += \
	src/harness/strategy/api_sequencing.c \
	src/harness/strategy/harness_variant.c \
	src/harness/strategy/high_value.c \
	src/harness/strategy/other_configurations.c \
	src/harness/strategy/recently_changed.c \
	src/harness/strategy/strategy.c src/harness/strategy/strategy.h \
	src/harness/strategy/uncovered.c

libaafl_a_SOURCES += \
	src/harness/vet/corpus_check.c src/harness/vet/corpus_check.h \
	src/harness/vet/corpus_profile.c src/harness/vet/corpus_profile.h \
	src/harness/vet/crash_blame.c src/harness/vet/crash_blame.h \
	src/harness/vet/failing_run.c src/harness/vet/failing_run.h \
	src/harness/vet/failure_analysis.c src/harness/vet/failure_analysis.h \
	src/harness/vet/harness_compile.c src/harness/vet/harness_compile.h \
	src/harness/vet/harness_crash.c src/harness/vet/harness_crash.h \
	src/harness/vet/harness_finding.c src/harness/vet/harness_finding.h \
	src/harness/vet/harness_fuzzing.c src/harness/vet/harness_fuzzing.h \
	src/harness/vet/harness_job.c src/harness/vet/harness_job.h \
	src/harness/vet/harness_triage.c src/harness/vet/harness_triage.h \
	src/harness/vet/live_calls.c src/harness/vet/live_calls.h \
	src/harness/vet/plain_harness.c src/harness/vet/plain_harness.h \
	src/harness/vet/random_scripts.c src/harness/vet/random_scripts.h \
	src/harness/vet/restriction_review.c src/harness/vet/restriction_review.h \
	src/harness/vet/script_shrinking.c src/harness/vet/script_shrinking.h \
	src/harness/vet/stall_breaker.c src/harness/vet/stall_breaker.h \
	src/harness/vet/trial_build.c src/harness/vet/trial_build.h \
	src/harness/vet/undefined_behaviour.c src/harness/vet/undefined_behaviour.h \
	src/harness/vet/validation.c src/harness/vet/validation.h

# Each becomes the string of that name in embedded_files.h.
harness_texts = build_library_script:build-library.sh bundle_script:build.sh harness_helpers:helpers.c \
	harness_overrun_check:overrun.c harness_trial_header:trial.h harness_trial_server:trial.c \
	harness_recorder:recorder.c plain_trial_header:plain_trial.h plain_trial_server:plain_trial.c \
	harness_mutator:mutator.c harness_network_guard:no-network.c
harness_files = data/harness/build-library.sh data/harness/build.sh data/harness/helpers.c data/harness/trial.c \
	data/harness/trial.h data/harness/overrun.c data/harness/plain_trial.c data/harness/plain_trial.h \
	data/harness/recorder.c data/harness/mutator.c data/harness/no-network.c
EXTRA_DIST += $(harness_files)
BUILT_SOURCES += harness-texts.inc
CLEANFILES += harness-texts.inc
src/harness/library/embedded_files.$(OBJEXT): harness-texts.inc
harness-texts.inc: $(harness_files) Makefile
	$(AM_V_GEN)for text in $(harness_texts); do \
		echo "const char $${text%:*}[] =" && $(QUOTE_AS_C) "$(srcdir)/data/harness/$${text#*:}" && echo ';' || exit; \
	done >$@.new && mv $@.new $@

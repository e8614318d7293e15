# Each is built from the .c file of its name and linked with $(LDADD), unless it sets its own _SOURCES or _LDADD.

# These lie at the top of the build tree, where they find aafl-dbkeeper.
check_PROGRAMS += test_pruning test_store_campaigns test_store_queue
store_fixture = tests/unit/store_fixture.c tests/unit/store_fixture.h
test_pruning_SOURCES = tests/unit/test_pruning.c $(store_fixture)
test_store_campaigns_SOURCES = tests/unit/test_store_campaigns.c $(store_fixture)
EXTRA_DIST += tests/unit/status_of_schema_7.json
check_PROGRAMS += test_store_fleet
test_store_fleet_SOURCES = tests/unit/test_store_fleet.c $(store_fixture)
test_store_queue_SOURCES = tests/unit/test_store_queue.c $(store_fixture)
check_PROGRAMS += tests/unit/test_time_shares
check_PROGRAMS += tests/unit/test_arena tests/unit/test_base tests/unit/test_child tests/unit/test_loop
check_PROGRAMS += tests/unit/test_journal tests/unit/test_result_folder tests/unit/test_settings
EXTRA_DIST += tests/unit/scratch.h
check_PROGRAMS += tests/unit/test_afl_files tests/unit/test_afl_text tests/unit/test_guards tests/unit/test_stall
check_PROGRAMS += tests/unit/test_shares tests/unit/test_findings

check_PROGRAMS += tests/unit/test_crash tests/unit/test_generate tests/unit/test_harness_record tests/unit/test_harness_helpers
check_PROGRAMS += tests/unit/test_library_keys tests/unit/test_author
check_PROGRAMS += tests/unit/test_views

# The engine's.
check_PROGRAMS += tests/unit/test_expr tests/unit/test_expr_text tests/unit/test_amd64_helpers
check_PROGRAMS += tests/unit/test_methods tests/unit/test_smt tests/unit/test_survey
formula = tests/unit/formula.c tests/unit/formula.h
tests_unit_test_expr_SOURCES = tests/unit/test_expr.c $(formula)
tests_unit_test_expr_LDADD = $(ENGINE_LDADD)
tests_unit_test_expr_text_SOURCES = tests/unit/test_expr_text.c $(formula)
tests_unit_test_expr_text_LDADD = $(ENGINE_LDADD)
tests_unit_test_amd64_helpers_SOURCES = tests/unit/test_amd64_helpers.c $(formula)
tests_unit_test_amd64_helpers_LDADD = $(ENGINE_LDADD)
tests_unit_test_methods_SOURCES = tests/unit/test_methods.c tests/unit/question.h $(formula)
tests_unit_test_methods_LDADD = $(ENGINE_LDADD)
tests_unit_test_smt_SOURCES = tests/unit/test_smt.c tests/unit/question.h $(formula)
tests_unit_test_smt_LDADD = $(ENGINE_LDADD)
tests_unit_test_survey_LDADD = $(ENGINE_LDADD)
check_PROGRAMS += tests/unit/test_pattern_samples
tests_unit_test_pattern_samples_LDADD = $(ENGINE_LDADD)

check_PROGRAMS += tests/unit/test_aim
tests_unit_test_aim_LDADD = $(ENGINE_LDADD)
check_PROGRAMS += tests/unit/test_quick_pass
tests_unit_test_quick_pass_LDADD = $(ENGINE_LDADD)
check_PROGRAMS += tests/unit/test_function_names
tests_unit_test_function_names_LDADD = $(ENGINE_LDADD)
check_PROGRAMS += tests/unit/test_examples
tests_unit_test_examples_SOURCES = tests/unit/test_examples.c $(formula)
tests_unit_test_examples_LDADD = $(ENGINE_LDADD)
check_PROGRAMS += tests/unit/test_excerpts
tests_unit_test_excerpts_LDADD = libaafl.a $(ENGINE_LDADD)
check_PROGRAMS += test_store_templates
test_store_templates_SOURCES = tests/unit/test_store_templates.c $(store_fixture)

# At the top of the build tree, where it finds the prices and prompts.
check_PROGRAMS += test_model
test_model_SOURCES = tests/unit/test_model.c

# Only a program that calls llm_client.c needs $(CURL_LIBS).
libaafl_a_SOURCES += \
	src/llm/blockers/answer_input.c src/llm/blockers/answer_input.h \
	src/llm/blockers/blocker_prompt.c src/llm/blockers/blocker_prompt.h \
	src/llm/blockers/consultation.c src/llm/blockers/consultation.h \
	src/llm/blockers/ghidra.c src/llm/blockers/ghidra.h \
	src/llm/blockers/smtlib_answer.c src/llm/blockers/smtlib_answer.h

libaafl_a_SOURCES += \
	src/llm/client/anthropic.c \
	src/llm/client/command_transfer.c src/llm/client/command_transfer.h \
	src/llm/client/cost_ledger.c src/llm/client/cost_ledger.h \
	src/llm/client/gemini.c \
	src/llm/client/http_transfer.c src/llm/client/http_transfer.h \
	src/llm/client/llm_answer.c src/llm/client/llm_answer.h \
	src/llm/client/llm_check.c src/llm/client/llm_check.h \
	src/llm/client/llm_choice.c src/llm/client/llm_choice.h \
	src/llm/client/llm_client.c src/llm/client/llm_client.h \
	src/llm/client/llm_reply.c src/llm/client/llm_reply.h \
	src/llm/client/openai.c \
	src/llm/client/prices.c src/llm/client/prices.h \
	src/llm/client/prompt.c src/llm/client/prompt.h \
	src/llm/client/provider.h \
	src/llm/client/question_yield.c src/llm/client/question_yield.h \
	src/llm/client/store_ledger.c src/llm/client/store_ledger.h \
	src/llm/client/transfer.c src/llm/client/transfer.h \
	src/llm/client/transport.c src/llm/client/transport.h

libaafl_a_SOURCES += \
	src/llm/harnesses/build_options.c src/llm/harnesses/build_options.h \
	src/llm/harnesses/harness_dialogue.c src/llm/harnesses/harness_dialogue.h \
	src/llm/harnesses/harness_prompt.c src/llm/harnesses/harness_prompt.h \
	src/llm/harnesses/harness_review.c src/llm/harnesses/harness_review.h \
	src/llm/harnesses/readable_files.c src/llm/harnesses/readable_files.h \
	src/llm/harnesses/single_question.c src/llm/harnesses/single_question.h \
	src/llm/harnesses/source_lookup.c src/llm/harnesses/source_lookup.h \
	src/llm/harnesses/source_outline.c src/llm/harnesses/source_outline.h \
	src/llm/harnesses/target_choice.c src/llm/harnesses/target_choice.h

libaafl_a_SOURCES += \
	src/llm/uncovered/answer_trial.c src/llm/uncovered/answer_trial.h \
	src/llm/uncovered/corpus_coverage.c src/llm/uncovered/corpus_coverage.h \
	src/llm/uncovered/excerpt_lines.c src/llm/uncovered/excerpt_lines.h \
	src/llm/uncovered/field_repair.c src/llm/uncovered/field_repair.h \
	src/llm/uncovered/input_generator.c src/llm/uncovered/input_generator.h \
	src/llm/uncovered/input_proposal.c src/llm/uncovered/input_proposal.h \
	src/llm/uncovered/line_probes.c src/llm/uncovered/line_probes.h \
	src/llm/uncovered/module_listing.c src/llm/uncovered/module_listing.h \
	src/llm/uncovered/question_material.c src/llm/uncovered/question_material.h \
	src/llm/uncovered/solve_questions.c src/llm/uncovered/solve_questions.h \
	src/llm/uncovered/source_constants.c src/llm/uncovered/source_constants.h \
	src/llm/uncovered/source_map.c src/llm/uncovered/source_map.h \
	src/llm/uncovered/uncovered_rank.c src/llm/uncovered/uncovered_rank.h

dist_pkgdata_DATA += data/prices.yaml

dist_prompts_DATA += data/prompts/solve.md data/prompts/solve-repair.md data/prompts/solve-system.md
dist_prompts_DATA += data/prompts/inputs-format.md data/prompts/inputs-function.md data/prompts/inputs-system.md
ghidradir = $(pkgdatadir)/ghidra
dist_ghidra_DATA = data/ghidra/DescribeBlocker.java
dist_ghidra_SCRIPTS = data/ghidra/describe.sh

dist_prompts_DATA += \
	data/prompts/arena-system.md \
	data/prompts/choose-configurations.md data/prompts/choose-targets.md \
	data/prompts/harness-system.md data/prompts/harness-task.md \
	data/prompts/harness-coverage.md data/prompts/harness-found.md data/prompts/harness-rejected.md \
	data/prompts/harness-repeated.md data/prompts/harness-unusable.md \
	data/prompts/review-finding.md data/prompts/review-harness.md

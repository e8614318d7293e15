libaafl_a_SOURCES += \
	src/author/ask.c src/author/choose.c src/author/review.c src/author/write.c src/author/jobs.h \
	src/author/brief.c src/author/brief.h \
	src/author/lookup.c src/author/lookup.h \
	src/author/options.c src/author/options.h \
	src/author/outline.c src/author/outline.h \
	src/author/shelf.c src/author/shelf.h

dist_prompts_DATA += \
	data/prompts/arena-system.md \
	data/prompts/choose-configurations.md data/prompts/choose-targets.md \
	data/prompts/harness-system.md data/prompts/harness-task.md \
	data/prompts/harness-coverage.md data/prompts/harness-found.md data/prompts/harness-rejected.md \
	data/prompts/harness-repeated.md data/prompts/harness-unusable.md \
	data/prompts/review-finding.md data/prompts/review-harness.md

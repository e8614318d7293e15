/* What a model is told about a blocker. */
#pragma once

#include "common/base/json_helpers.h"
#include "llm/blockers/answer_input.h"

typedef struct Briefing Briefing;

/* `context` is a `describe` job's result. The request has `blocker`, `tried` and `templates`. */
Briefing *briefing_new(json_object *context, const json_object *request);
void briefing_free(Briefing *briefing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Briefing, briefing_free)

/* For the turns to come. */
void briefing_add_failure(Briefing *briefing, const Candidate *candidate);
/* For a model with a small context. False if it cannot be made shorter. */
bool briefing_shorten(Briefing *briefing);

/* The question for one of a turn's candidates, counted from 0. */
char *briefing_render(const Briefing *briefing, unsigned candidate, unsigned candidates, GError **error);

/* Takes blockers that the free methods failed on to the model, one at a time. That is mostly waiting, so it runs
 * beside the workers and takes none of their seats. */
#pragma once

#include "solverd/attempt.h"

typedef struct Counsel Counsel;

Counsel *counsel_new(const AttemptContext *context);
void counsel_free(Counsel *counsel);

/* As attempt_tend(). */
void counsel_tend(Counsel *counsel);
bool counsel_is_busy(const Counsel *counsel);

/* *claim is NULL if it is busy, has no model, or has nothing to ask for those campaigns. */
bool counsel_claim(Counsel *counsel, const GArray *campaigns, const char *owner, Claim **claim, GError **error);
/* As attempt_start(). */
void counsel_start(Counsel *counsel, Claim *claim, const json_object *campaign);

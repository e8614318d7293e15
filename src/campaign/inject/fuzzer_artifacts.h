/* Copies the crashes and hangs that libFuzzer or honggfuzz has saved to where the triage looks for a fuzzer's. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Artifacts Artifacts;

/* `instance` gets them, in crashes/ and hangs/. */
Artifacts *artifacts_new(const char *instance);
void artifacts_free(Artifacts *artifacts);

/* Also looks, from now on, at the paths that begin so. */
void artifacts_watch(Artifacts *artifacts, const char *prefix);
bool artifacts_collect(Artifacts *artifacts, GError **error);

/* What an LLM is told about a target, and about what its harness did. Each part is short, for a small context. */
#pragma once

#include "llm/harnesses/readable_files.h"

/* From the public headers: the function, the types that it needs, and what else works on those. */
char *prompt_declarations(const ReadableFiles *readable, const Function *target);
/* The values of the prompt harness-task. `covered` is the set of branches that other harnesses cover, or NULL. */
json_object *prompt_task(const ReadableFiles *readable, const Function *target, const char *covered);
/* Cuts those values down for an LLM with a small context. */
void prompt_task_shorten(json_object *values);
/* The functions within the target's reach that have branches outside the set, the nearest first. */
char *prompt_uncovered(const ReadableFiles *readable, const Function *target, const char *covered);
/* From a harness's tracefile: the lines of branches that it reached, with a side that neither it nor the set covers. */
char *prompt_untaken_branches(const ReadableFiles *readable, const char *lcov, const char *covered);
/* A compiler's or sanitizer's output about a harness, without the paths of the host, and with the lines it cites. */
char *prompt_diagnostics(const ReadableFiles *readable, const char *output, const char *source_path,
                         const char *source);

/* Words and numbers that the views share. */
#pragma once

#include "common/base/json_helpers.h"

/* A text that lives in the expression's block, so that several fit in one call. */
typedef struct {
    char text[40];
} Short;

/* "12,345" */
Short short_count(int64_t count);
/* "987", "12.3k", "4.5M" */
Short short_amount(double amount);
Short short_duration(double seconds);
/* "$0.42"; a few more digits for less than a cent. */
Short short_cost(double dollars);
#define COUNT_OF(object, key) (short_count(json_integer(object, key)).text)

/* The same value with each text made printable, so that it is also fit for XML. */
json_object *json_printable(json_object *value);

/* What a campaign's or arena's cores are doing: "fuzzing, solving (2)". Empty if nothing. */
char *describe_activity(json_object *project);
/* The project's figure of coverage: "142 edges" or "870/1,016 branches". */
char *describe_coverage(const json_object *project);
/* "3 critical, 1 low"; empty if none is open. */
char *describe_open_blockers(const json_object *campaign);
/* What a blocker hides: "214 lines"; NULL if nothing. */
char *describe_hidden(const json_object *blocker);
/* "parse at a.c:12", or as much of that as is known. */
char *describe_finding_place(const json_object *finding);
/* What aafl's work cost a campaign: "15s (12%) of the fuzzer's time"; NULL if that was not recorded. */
char *describe_time_taken(const json_object *campaign);
/* "bypassed" or "enforced", for the states that the JSON calls "open" and "closed". */
const char *guard_state_word(const json_object *guard);

/* Appends a space and the word, quoted if need be. */
void shell_append_word(GString *command, const char *word);

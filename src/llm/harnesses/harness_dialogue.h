/*
 * The turns of one dialogue with the LLM. They are kept in the harness's directory as they happen, so an answer that
 * was paid for is never asked for again: {turns: [{answer, outcome, reply}], shown}. The last turn lacks its reply
 * while its draft is validated.
 */
#pragma once

#include "llm/client/llm_client.h"

/* Talks with the LLM until it has a new draft of a harness, or the turns are used up. */
json_object *llm_write_harness(json_object *request, Llm *llm, const Settings *settings, GError **error);

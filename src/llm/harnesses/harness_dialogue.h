/*
 * One model worker's turns. They are kept in the harness's directory as they happen, so an answer that was paid for is
 * never asked for again: {turns: [{answer, outcome, reply}], shown}. The last turn lacks its reply while the gate
 * works.
 */
#pragma once

#include "llm/client/llm_client.h"

/* Talks with the model until it has a new draft of a harness, or the turns are used up. */
json_object *llm_write_harness(json_object *request, Llm *llm, const Settings *settings, GError **error);

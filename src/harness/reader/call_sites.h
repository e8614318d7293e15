/*
 * How a library's own tools, examples and tests call it. This adds two members to the description:
 *   sequences   for each of their functions, the ids of the public functions that it calls, in order
 *   call_sites  {id: {count, in_loop, success: {test: votes}, arguments: [{values: {text: votes}, sized_by,
 *               counted_by}]}}, where the last two name the function that gave a buffer's size or an index's bound
 */
#pragma once

#include "harness/reader/api_reader.h"

/* `tokens` are those of one whole file. */
void read_call_sites(Reader *reader, const GPtrArray *tokens);

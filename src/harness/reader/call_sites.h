/*
 * How a library's own tools, examples and tests call it. This adds two members to the description:
 *   sequences   for each of their functions, the ids of the public functions that it calls, in order
 *   call_sites  {id: {count, in_loop, success: {test: votes}, arguments: [{values: {text: votes}, sized_by,
 *               counted_by, computed: {call: votes}, size_macro, fields: {name: {text: votes}}}]}}
 * `sized_by` and `counted_by` name the function that gave a buffer's size or an index's bound. `computed` has the calls
 * that gave the argument itself, and `size_macro` the macro for its size. In those, $0, $1 and so on are the other
 * arguments, and &$ is the place for the value. `fields` are those that were assigned since the last call on it.
 */
#pragma once

#include "harness/reader/api_reader.h"

/* `tokens` are those of one whole file. */
void read_call_sites(Reader *reader, const GPtrArray *tokens);

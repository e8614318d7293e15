/*
 * The call graph. A call through a pointer leads to a node for its type, and from there to each function of that type
 * whose address is taken. Where nothing calls that type, taking the address counts as the call.
 */
#pragma once

#include "harness/reader/api_reader.h"

void read_bodies(Reader *reader, CXTranslationUnit unit);
void write_graph(Reader *reader);

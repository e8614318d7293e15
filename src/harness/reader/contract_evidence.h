/* What a function's body says of its contract: what it asserts, tests for NULL, frees and returns. */
#pragma once

#include "harness/reader/api_reader.h"

json_object *gather_evidence(Reader *reader, CXCursor function, CXCursor statements);
void apply_evidence(Reader *reader);

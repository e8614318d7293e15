/* How the library's own tests, examples and macros call it: with which values, and beside which other calls. */
#pragma once

#include "harness/reader/api_reader.h"

void read_usage(Reader *reader, const char *path);
void read_wrapper_macro(Reader *reader, CXCursor macro);

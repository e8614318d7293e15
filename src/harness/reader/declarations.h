/* The functions, methods and constants of the public headers. */
#pragma once

#include "harness/reader/api_reader.h"

void read_declarations(Reader *reader, CXTranslationUnit unit);

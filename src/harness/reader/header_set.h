/* Finds the largest set of public headers that compile together, and the fewest lines that include them. */
#pragma once

#include "harness/reader/api_reader.h"

/* Chooses the language, and the headers that can be included together. */
CXTranslationUnit read_headers(Reader *reader, GError **error);

/* Short forms for libclang. */
#pragma once

#include "harness/reader/api_reader.h"

/* The texts live as long as the reader. */
const char *take_string(Reader *reader, CXString string);
const char *cursor_name(Reader *reader, CXCursor cursor);
const char *cursor_qualified_name(Reader *reader, CXCursor cursor);
const char *cursor_usr(Reader *reader, CXCursor cursor);
/* NULL if the cursor lies outside the library. */
const char *cursor_file(Reader *reader, CXCursor cursor);
GArray *cursor_children(CXCursor cursor);
CXTranslationUnit parse_unit(Reader *reader, const char *path, const char *text, char *const *flags, unsigned options);

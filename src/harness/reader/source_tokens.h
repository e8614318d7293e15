/* Source as it was written, before macros are expanded. */
#pragma once

#include "harness/reader/api_reader.h"

typedef struct {
    guint first, end;
} Span;

GPtrArray *tokens_of(Reader *reader, CXTranslationUnit unit, CXSourceRange range);
/* "" outside the list. */
const char *token_at(const GPtrArray *tokens, guint index);
bool token_is(const GPtrArray *tokens, guint index, const char *text);
/* The Spans of the arguments after the parenthesis at `open`. */
GArray *tokens_arguments(const GPtrArray *tokens, guint open);
char *tokens_join(const GPtrArray *tokens, Span span);
bool is_identifier(const char *token);

/* aafl-reader: describes a library's public functions and its call graph. docs/harnesses.md has the format. */
#pragma once

#include <clang-c/Index.h>

#include "common/base/json_helpers.h"
#include "common/base/lists.h"

typedef struct {
    CXIndex index;
    json_object *request, *api;
    const char *root; /* files below it are the library's */
    bool cxx;
    GStringChunk *texts;
    GHashTable *symbols;   /* that the archives define */
    GHashTable *names;     /* all that the public headers declare */
    GHashTable *constants; /* those that stand for an integer */
    GHashTable *by_usr;    /* public functions, as JSON */
    GHashTable *by_name;   /* unqualified name -> GPtrArray of them */
    GHashTable *nodes;     /* USR -> Node */
    GPtrArray *node_list;
    GHashTable *words; /* literals that the library compares with */
} Reader;

/* A function or table that the library defines, or a type of function. */
typedef struct {
    const char *usr, *name, *short_name, *file;
    unsigned first, last, branches;
    int index; /* in the output */
    bool frees, opens, is_called_type;
    GHashTable *callees;   /* USRs */
    GHashTable *addresses; /* the USR of each function whose address it takes -> the Node of its type */
    json_object *evidence; /* see contract_evidence.c; NULL for a table */
} Node;

/* clang_cursors.c. The texts live as long as the reader. */
const char *take_string(Reader *reader, CXString string);
const char *cursor_name(Reader *reader, CXCursor cursor);
const char *cursor_qualified_name(Reader *reader, CXCursor cursor);
const char *cursor_usr(Reader *reader, CXCursor cursor);
/* NULL if it lies outside the library. */
const char *cursor_file(Reader *reader, CXCursor cursor);
GArray *cursor_children(CXCursor cursor);
CXTranslationUnit parse_unit(Reader *reader, const char *path, const char *text, char *const *flags, unsigned options);

/* source_tokens.c */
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

/* header_set.c: chooses the language, and the headers that can be included together. */
CXTranslationUnit read_headers(Reader *reader, GError **error);
/* declarations.c */
void read_declarations(Reader *reader, CXTranslationUnit unit);
/* type_description.c */
json_object *describe_type(Reader *reader, CXType type);
void describe_signature(Reader *reader, CXType function, CXCursor declaration, json_object *into);
/* call_graph.c */
void read_bodies(Reader *reader, CXTranslationUnit unit);
void write_graph(Reader *reader);
/* contract_evidence.c */
json_object *gather_evidence(Reader *reader, CXCursor function, CXCursor statements);
void apply_evidence(Reader *reader);
/* call_examples.c */
void read_usage(Reader *reader, const char *path);
void read_wrapper_macro(Reader *reader, CXCursor macro);

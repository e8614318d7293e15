/* aafl-reader: describes a library's public functions and its call graph. */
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
    GHashTable *constants; /* those that stand for an integer -> its digits, or NULL */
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

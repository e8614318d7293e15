/* What the files that write a harness share. */
#pragma once

#include "harness/api/inferred_rules.h"
#include "harness/codegen/harness_design.h"

typedef struct {
    const Design *design;
    const Api *api;
    json_object *learnt;
    GArray *rules; /* NULL unless it writes a trial */
    GStringChunk *texts;
    GString *top;       /* definitions that calls need */
    GPtrArray *defined; /* their names, interned */
    GString *out;
    const Function *function; /* whose call is being written */
} Writer;

/* The texts live as long as the writer. */
const char *format(Writer *writer, const char *pattern, ...) G_GNUC_PRINTF(2, 3);
/* One indented line of the current function. */
void line(Writer *writer, const char *pattern, ...) G_GNUC_PRINTF(2, 3);
/* Whether this is the first time that the name is asked for. */
bool needs_defining(Writer *writer, const char *name);
const char *declaration(Writer *writer, const char *type, const char *name);
int rule_number(Writer *writer, const Arg *arg, enum rule_type type);
/* A trial keeps every call, and skips such a one as it runs. */
bool is_dropped(const Writer *writer, const Function *function);
int rule_now(Writer *writer, const Arg *arg, enum rule_type type);
/* The expression for the rule's value; in a trial, one that chooses among them all. */
const char *choose(Writer *writer, const Arg *arg, enum rule_type type, const char *const *expressions);
/* The same for a statement; an empty one is left out. */
void choose_line(Writer *writer, const Arg *arg, enum rule_type type, const char *const *statements);
#define TEXTS(...) ((const char *const[]){__VA_ARGS__})

/* Cuts C or C++ into its declarations, by brackets alone: the text goes to a reader, so macros stay as written. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int line;      /* where its text starts */
    char *text;    /* with the comments before and beside it */
    char *code;    /* without comments and the content of literals */
    char *surface; /* the same, without what is in braces */
} Item;

/* A copy of the same length and lines, with spaces for comments and the content of literals. */
char *outline_blank(const char *text);
/* The Items outside any braces but those of namespaces and `extern "C"`; of the directives, only #define. */
GPtrArray *outline_items(const char *text);

/* `name` is an identifier. */
bool item_declares(const Item *item, const char *name);
/* The item's text if that has at most so many bytes; else without comments, bodies of functions and private members. */
char *item_digest(const Item *item, size_t most_bytes);
bool item_is_type(const Item *item);

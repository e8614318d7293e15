/* Gives the arguments of one call of a plain harness their values. */
#pragma once

#include "harness/plain/call_context.h"

#define MOST_ITEMS "64"

/* A call while its arguments get their values. */
typedef struct {
    Call *call;
    const char *values[PLAIN_MOST_ARGS];
    const char *sizes[PLAIN_MOST_ARGS]; /* of the buffers among them */
    const char *room;                   /* of the buffer for its output */
    const char *product;                /* the variable of what an argument gets */
    const Arg *product_arg;
    bool is_guess[PLAIN_MOST_ARGS];
} Arguments;

/* A codec's output lies in a block of its own, whose size the input may choose, so that any overrun shows. */
const char *arguments_codec_output(Arguments *arguments, const Type *type);
/* The call's expression; NULL if an argument has no value. */
const char *arguments_write(Arguments *arguments);
/* Adds the variants in which the input chooses the numbers that were guessed. */
void arguments_add_free_calls(const Arguments *arguments);

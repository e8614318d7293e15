/* Picking, making, keeping and releasing objects. */
#pragma once

#include "harness/codegen/source_writer.h"

const char *kind_constant(Writer *writer, const Kind *kind);
/* The name of the function that releases an object with its kind's destructor. */
const char *releaser_of(Writer *writer, const Kind *kind, bool in_place);
const char *write_pick(Writer *writer, const Arg *arg, const char *name, const char *first, const char *second);
/* Keeps the object that `pointer` names, which came through `arg` or else as the result. */
void write_keep(Writer *writer, const Arg *arg, const char *pointer, const char *succeeded, const char *parent);

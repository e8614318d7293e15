/* Picking, making, keeping and releasing objects. */
#pragma once

#include "harness/codegen/source_writer.h"

const char *kind_constant(Writer *writer, const Kind *kind);
const char *write_pick(Writer *writer, const Arg *arg, const char *name, const char *first, const char *second);
/* Keeps the object that `pointer` names, which came through `arg` or else as the result. */
void write_keep(Writer *writer, const Arg *arg, const char *pointer, const char *succeeded, const char *parent);

/* Arguments that are no objects. Each takes the same bytes of the script whatever its rules say. */
#pragma once

#include "harness/codegen/source_writer.h"

/* Declares what an argument needs before the call, and returns the expression to pass. */
const char *write_value(Writer *writer, const Arg *arg, const char *name);
/* `buffer` names its partner's variable, and `passed` is what is passed for that. */
const char *write_size(Writer *writer, const Arg *arg, const char *name, const char *buffer, const char *passed);
const char *write_bytes_variable(Writer *writer, const Arg *arg, const Arg *owner, const char *name);

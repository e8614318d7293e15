/* Functions for the library to call back: one that reads serves the payload, and the others return what the input says.
 */
#pragma once

#include "harness/codegen/source_writer.h"

const char *write_callback(Writer *writer, const Arg *arg, const char *name);

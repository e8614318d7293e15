/* One function of a harness: it takes its arguments from the script, makes one call, and keeps what comes of it. */
#pragma once

#include "harness/codegen/source_writer.h"

void write_call(Writer *writer, const Function *function, guint number);

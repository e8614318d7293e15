/* Loads from addresses that depend on the input: a look-up in a snapshot of the table, or else concretisation of the
 * address. */
#pragma once

#include "engine/trace/machine.h"

/* The loaded value as a function of its address where possible, and else as it was loaded. */
Value symbolic_load(Machine *machine, Value address, Value loaded, bool may_be_table);
/* Makes Machine.tables. */
GHashTable *table_cache_new(void);

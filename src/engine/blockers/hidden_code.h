/* Tells how much source lies behind a blocker. Lines count, not instructions, since a compiler's further copies of a
 * line that has run, as in an unrolled loop, hide nothing from a person. */
#pragma once

#include "common/records/blocker.h"
#include "engine/elf/elf_module.h"

typedef struct HiddenCode HiddenCode;

/* It borrows the set of covered Places, which must not change. */
HiddenCode *hidden_code_new(const Modules *modules, GHashTable *covered);
void hidden_code_free(HiddenCode *hidden);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HiddenCode, hidden_code_free)

/* Sets the record's `hidden_lines` and `hides`. Ask about the most promising first, since those are followed furthest.
 */
void hidden_code_describe(HiddenCode *hidden, Place destination, Blocker *record);
/* The same for one of so many entries of a table that no input matches. What an entry selects is mostly called through
 * a pointer, so each counts as a line. */
void hidden_code_describe_entries(unsigned entries, Blocker *record);

/* Turns addresses into frames with source lines, in the form that the sanitizers print. Each is looked up once. */
#pragma once

#include "engine/elf/elf_module.h"

typedef struct Symboliser Symboliser;

/* Borrows the modules. */
Symboliser *symboliser_new(Modules *modules);
void symboliser_free(Symboliser *symboliser);

/* A sanitizer's report, with its bare frames replaced. */
char *symbolise_report(Symboliser *symboliser, const char *report);
/* Appends the frames of the stacks, which are GArrays of Places. Of several, only the calls that all are in count. */
void symbolise_stacks(Symboliser *symboliser, const GPtrArray *stacks, GString *report);

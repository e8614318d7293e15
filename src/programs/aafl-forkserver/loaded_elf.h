/* Finds symbols and sections of this process that the loader does not export. */
#pragma once

#include <stddef.h>

typedef struct {
    void *start; /* NULL if there is none */
    size_t size;
} Region;

/* From the program's symbol table. */
Region loaded_function(const char *name);
/* Calls `func` for that section of the program, and of each library that has it. */
void loaded_sections(const char *name, void (*func)(Region section));

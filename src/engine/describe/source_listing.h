/* Parts of the source files and of the input, as an LLM reads them. */
#pragma once

#include "engine/elf/elf_module.h"

/* NULL unless it can be read and has the ending of a source file. */
char *source_file_read(const char *path);

/* The numbered lines around the Places, from the files that debug information names; "" if there are none. */
char *listing_of_source(const Modules *modules, const GArray *places);

/* Rows of 16 bytes: all of a small input, else the first ones and those around the offsets. */
char *listing_of_input(GBytes *input, const GArray *offsets);

/* Tells by name which code belongs to the runtime: the C and C++ libraries, the loader, sanitizers and fuzzers. */
#pragma once

#include <stdbool.h>

bool is_runtime_library(const char *file_name);
/* Whether the symbol is a sanitizer's or a fuzzer's. */
bool is_runtime_symbol(const char *name);
/* Whether the symbol is in a namespace of the C++ library. The user's instances of its templates are there too. */
bool is_standard_cxx_symbol(const char *name);

/* Readable names for the symbols of C++ and Rust. Any other name is copied. */
#pragma once

/* With parameters and template arguments, as a sanitizer's report has it. */
char *function_full_name(const char *symbol);
/* Only the namespaces, the class and the function: "json::Parser::read". */
char *function_short_name(const char *symbol);

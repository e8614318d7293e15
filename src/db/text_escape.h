/*
 * PostgreSQL refuses text that is not UTF-8, yet paths, symbols and environments must come back byte for byte. So
 * each stray byte travels as one private-use character, U+EF80 to U+EFFF.
 */
#pragma once

char *escape_for_database(const char *bytes);
char *unescape_from_database(const char *text);

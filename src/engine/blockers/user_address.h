/* The place that a user names with --address. */
#pragma once

#include "engine/blockers/survey.h"

typedef struct {
    char *file;       /* a module's or source file's name; NULL for any module */
    uint64_t address; /* unless it is a line */
    unsigned line;
    bool function; /* the text is its name; one such as "face" may be an address too */
} Address;

/* "0x1234", "libfoo.so+0x1234", "parser.c:12" or "parse_header". A usage error for anything else. */
Address *address_parse(const char *text, GError **error);
void address_free(Address *address);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Address, address_free)

/* Not for a line. An address may be that of the branch, of the comparison just before it, or of where it should go. */
bool address_matches(const Address *address, const Modules *modules, const SurveyedBlocker *blocker);

#include "engine/blockers/user_address.h"

#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"

#define FUNCTION_NAME "\\A(?:[A-Za-z_~][\\w<>, ]*::)*[A-Za-z_~][\\w$]*(?:<.*>)?(?:\\(.*\\)(?: const)?)?\\z"
enum { COMPARISON_REACH = 12 };

Address *address_parse(const char *text, GError **error)
{
    g_autoptr(GRegex) form =
        g_regex_new("^(?:(?:(.+)\\+)?(?:0x)?([0-9a-f]{1,16})|(.+):([1-9][0-9]{0,8}))$", G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool is_function = text_matches(text, FUNCTION_NAME);
    if (!g_utf8_validate(text, -1, NULL) || !g_regex_match(form, text, 0, &match)) {
        if (is_function)
            return g_memdup2(&(Address){.function = true}, sizeof(Address));
        fail_usage(error, "--address %s is no place; give a function, parser.c:12, a patch, 0x1234 or libfoo.so+0x1234",
                   text);
        return NULL;
    }
    g_auto(GStrv) groups = g_match_info_fetch_all(match);
    bool is_line = g_strv_length(groups) > 3;
    Address *address = g_new0(Address, 1);
    address->file = *groups[is_line ? 3 : 1] ? g_strdup(groups[is_line ? 3 : 1]) : NULL;
    address->address = g_ascii_strtoull(groups[2], NULL, 16);
    address->function = is_function;
    address->line = is_line ? (unsigned)g_ascii_strtoull(groups[4], NULL, 10) : 0;
    return address;
}

void address_free(Address *address)
{
    if (address)
        g_free(address->file);
    g_free(address);
}

static bool is_at(const Address *address, const Modules *modules, Place place, uint64_t reach)
{
    Module *module = modules_at(modules, place);
    if (!module)
        return false;
    g_autofree char *name = g_path_get_basename(module->path);
    g_autofree char *wanted = address->file ? g_path_get_basename(address->file) : NULL;
    return (!wanted || g_str_has_prefix(name, wanted)) &&
           module_shown_address(module, place_address(place)) - address->address <= reach;
}

bool address_matches(const Address *address, const Modules *modules, const SurveyedBlocker *blocker)
{
    if (blocker->in_runtime)
        return is_at(address, modules, blocker->side.caller, 1);
    if (is_at(address, modules, blocker->side.destination, 0))
        return true;
    if (!is_at(address, modules, blocker->side.place, COMPARISON_REACH))
        return false;
    /* Not if another branch lies between, or is the one named. */
    const Module *module = modules_at(modules, blocker->side.place);
    Decoded decoded = {0};
    uint64_t branch = place_address(blocker->side.place) & ~ARCH_SECOND_HALF;
    uint64_t first = address->address + branch - module_shown_address(module, branch);
    for (uint64_t at = first; at < branch; at += decoded.length) {
        if (!module_decode(module, at, &decoded) || decoded.flow != FLOW_NEXT)
            return false;
    }
    return true;
}

#include "harness/library/network_guard.h"

#include <string.h>

#include "common/base/files.h"
#include "harness/library/embedded_files.h"
#include "harness/library/toolchain.h"

static bool is_guarded(const char *symbol)
{
    g_autofree char *option = g_strconcat("=", symbol, ",", NULL);
    return strstr(NETWORK_GUARD_OPTION ",", option) != NULL;
}

bool network_guard_add(json_object *build, GError **error)
{
    bool is_needed = false;
    json_each (archive, json_member(build, "archives")) {
        g_autoptr(json_object) symbols = is_needed ? NULL : toolchain_symbols(build, json_object_get_string(archive));
        json_each (symbol, json_member(symbols, "undefined"))
            is_needed |= is_guarded(json_object_get_string(symbol));
    }
    g_autofree char *path = path_join(json_text(build, "work"), NETWORK_GUARD_FILE);
    json_set_flag(build, "uses_network", is_needed);
    return !is_needed || write_text(path, harness_network_guard, error);
}

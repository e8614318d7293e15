#include "engine/elf/binary_patch.h"

#include "common/base/error.h"

static gboolean lies_in(gpointer branch, gpointer destination G_GNUC_UNUSED, gpointer module)
{
    Place place = GPOINTER_TO_SIZE(branch);
    return place_in(module, place_address(place)) == place;
}

bool module_has_bypassed(const Module *module, GHashTable *bypassed)
{
    return g_hash_table_find(bypassed, lies_in, (gpointer)module) != NULL;
}

static bool patch_branch(const Module *module, uint8_t *copy, uint64_t address, uint64_t destination)
{
    Decoded decoded;
    if (!module_decode(module, address, &decoded) || !(decoded.selects || decoded.flow == FLOW_BRANCH))
        return false;
    ptrdiff_t offset =
        (const char *)module_code(module, address, &(size_t){0}) - g_mapped_file_get_contents(module->file);
    module->arch->patch(copy + offset, address, &decoded,
                        destination == (decoded.selects ? select_side(address, true) : decoded.target));
    return true;
}

bool module_write_patched(const Module *module, GHashTable *bypassed, const char *path, GError **error)
{
    size_t size = g_mapped_file_get_length(module->file);
    g_autofree uint8_t *copy = g_memdup2(g_mapped_file_get_contents(module->file), size);
    GHashTableIter branches;
    gpointer branch, destination;
    g_hash_table_iter_init(&branches, bypassed);
    while (g_hash_table_iter_next(&branches, &branch, &destination)) {
        uint64_t address = place_address(GPOINTER_TO_SIZE(branch));
        if (lies_in(branch, destination, (gpointer)module) &&
            !patch_branch(module, copy, address, place_address(GPOINTER_TO_SIZE(destination))))
            return fail(error, "%s has no conditional instruction at %#" G_GINT64_MODIFIER "x", module->path,
                        module_shown_address(module, address));
    }
    return g_file_set_contents_full(path, (const char *)copy, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0700,
                                    error);
}

#include "engine/elf/binary_patch.h"

#include <string.h>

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

/* -1 if the module has no code there. */
static ptrdiff_t file_offset(const Module *module, uint64_t address)
{
    const char *code = (const char *)module_code(module, address, &(size_t){0});
    return code ? code - g_mapped_file_get_contents(module->file) : -1;
}

/* `code` is where the instruction lies in a copy. */
static bool patch_branch(const Module *module, uint8_t *code, uint64_t address, uint64_t destination)
{
    Decoded decoded;
    if (!module_decode(module, address, &decoded) || !(decoded.selects || decoded.flow == FLOW_BRANCH))
        return false;
    module->arch->patch(code, address, &decoded,
                        destination == (decoded.selects ? select_side(address, true) : decoded.target));
    return true;
}

bool module_patch_bytes(const Module *module, Place guard, Place destination, PatchFunc func, void *data)
{
    uint8_t window[2 * ARCH_LOOK_BACK_BYTES] = {0};
    uint64_t address = place_address(guard), start = module_shown_address(module, address) - ARCH_LOOK_BACK_BYTES;
    ptrdiff_t offset = file_offset(module, address) - ARCH_LOOK_BACK_BYTES;
    if (offset < 0)
        return false;
    const uint8_t *original = (const uint8_t *)g_mapped_file_get_contents(module->file) + offset;
    size_t size = MIN(sizeof window, g_mapped_file_get_length(module->file) - offset);
    memcpy(window, original, size);
    bool is_patched = patch_branch(module, window + ARCH_LOOK_BACK_BYTES, address, place_address(destination));
    for (size_t i = 0; i < size && is_patched; i++)
        is_patched = window[i] == original[i] || func(start + i, window[i], data);
    return is_patched;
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
            !patch_branch(module, copy + MAX(file_offset(module, address), 0), address,
                          place_address(GPOINTER_TO_SIZE(destination))))
            return fail(error, "%s has no conditional instruction at %#" G_GINT64_MODIFIER "x", module->path,
                        module_shown_address(module, address));
    }
    return g_file_set_contents_full(path, (const char *)copy, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0700,
                                    error);
}

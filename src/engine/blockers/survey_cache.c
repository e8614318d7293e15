#include "engine/blockers/survey_cache.h"

#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/records/guard.h"

/* The file is a SHA-256 in hex of the rest: identity, generation, modules, inputs, covered places, edges, sides taken,
 * entries taken, blockers. */
#define STORED_TYPE "(sua(ays)asata(tttt)a(tttt)a(tttt)a(ttttbbuuuuuayayay))"
#define BLOCKER_FORMAT "(ttttbbuuuuu^ay^ay^ay)"
#define MODULE_FORMAT "(^ays)"

enum { IDENTITY, GENERATION, MODULES, INPUTS, COVERED, EDGES, TAKEN, ENTRIES, BLOCKERS, MEMBERS };
enum { DIGEST_LENGTH = 64 };

static char *identity(const Target *target)
{
    g_autofree char *arguments = g_strjoinv("\n", target->argv + 1);
    g_autofree char *text = g_strconcat(PACKAGE_VERSION "\n" STORED_TYPE "\n", target->program, "\n", arguments, NULL);
    return sha256_of_bytes(text, strlen(text));
}

static char *witness_directory(const char *path)
{
    return g_strconcat(path, ".inputs", NULL);
}

/* Places hold module numbers, so the modules must come out in the same order. */
static bool modules_match(Modules *modules, GVariant *stored)
{
    for (size_t i = 0; i < g_variant_n_children(stored); i++) {
        g_autofree char *path = NULL, *hash = NULL;
        g_variant_get_child(stored, i, MODULE_FORMAT, &path, &hash);
        Module *module = modules_open(modules, path);
        if (!module || module->number != i + 1 || strcmp(module_hash(module), hash) != 0)
            return false;
    }
    return true;
}

/* A set of Sides is stored as it is; a table from Sides without a bucket, with each value in its key's bucket. */
static void load_sides(GHashTable *table, GVariant *stored, bool is_set)
{
    size_t count;
    const Side *sides = g_variant_get_fixed_array(stored, &count, sizeof(Side));
    for (size_t i = 0; i < count; i++) {
        Side *key = g_memdup2(&sides[i], sizeof(Side));
        key->bucket = is_set ? key->bucket : 0;
        g_hash_table_insert(table, key, is_set ? key : GSIZE_TO_POINTER(sides[i].bucket));
    }
}

static GVariant *store_sides(GHashTable *table)
{
    g_autoptr(GArray) sides = g_array_new(false, false, sizeof(Side));
    GHashTableIter entries;
    gpointer key, value;
    g_hash_table_iter_init(&entries, table);
    while (g_hash_table_iter_next(&entries, &key, &value)) {
        Side side = *(Side *)key;
        side.bucket = value == key ? side.bucket : GPOINTER_TO_SIZE(value);
        g_array_append_val(sides, side);
    }
    return g_variant_new_fixed_array(G_VARIANT_TYPE("(tttt)"), sides->data, sides->len, sizeof(Side));
}

static void load_blockers(Survey *survey, GVariant *stored)
{
    for (size_t i = 0; i < g_variant_n_children(stored); i++) {
        SurveyedBlocker blocker = {0};
        gboolean in_runtime, last_check;
        g_variant_get_child(stored, i, BLOCKER_FORMAT, &blocker.side.place, &blocker.side.caller,
                            &blocker.side.destination, &blocker.side.bucket, &in_runtime, &last_check, &blocker.bits,
                            &blocker.breadth, &blocker.generation, &blocker.difficulty, &blocker.tags,
                            &blocker.condition, &blocker.bytes, &blocker.witness);
        blocker.difficulty = MIN(blocker.difficulty, DIFFICULTY_DEEP);
        blocker.in_runtime = in_runtime;
        blocker.last_check = last_check;
        SurveyedBlocker *kept = survey_blocker(survey, &blocker.side);
        *kept = blocker;
        if (!modules_at(survey->modules, blocker.side.place) ||
            (blocker.side.caller && !modules_at(survey->modules, blocker.side.caller)))
            g_hash_table_remove(survey->blockers, &blocker.side);
    }
}

static GVariant *store_blockers(const Survey *survey)
{
    GVariantBuilder blockers;
    GHashTableIter entries;
    const SurveyedBlocker *blocker;
    g_variant_builder_init(&blockers, G_VARIANT_TYPE("a(ttttbbuuuuuayayay)"));
    g_hash_table_iter_init(&entries, survey->blockers);
    while (g_hash_table_iter_next(&entries, NULL, (gpointer *)&blocker)) {
        if (blocker->witness && !survey_has_taken(survey, &blocker->side))
            g_variant_builder_add(&blockers, BLOCKER_FORMAT, blocker->side.place, blocker->side.caller,
                                  blocker->side.destination, blocker->side.bucket, blocker->in_runtime,
                                  blocker->last_check, blocker->bits, blocker->breadth, blocker->generation,
                                  blocker->difficulty, blocker->tags, blocker->condition, blocker->bytes,
                                  blocker->witness);
    }
    return g_variant_builder_end(&blockers);
}

static void load_members(Survey *survey, GVariant *const *members)
{
    survey->generation = g_variant_get_uint32(members[GENERATION]) + 1;
    g_autofree char **inputs = g_variant_dup_strv(members[INPUTS], NULL);
    for (char **hash = inputs; *hash; hash++)
        g_hash_table_add(survey->inputs, *hash);
    size_t count;
    const Place *covered = g_variant_get_fixed_array(members[COVERED], &count, sizeof(Place));
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(survey->covered, GSIZE_TO_POINTER(covered[i]));
    load_sides(survey->edges, members[EDGES], true);
    load_sides(survey->taken, members[TAKEN], false);
    load_sides(survey->entries, members[ENTRIES], true);
    load_blockers(survey, members[BLOCKERS]);
}

/* Empty unless the digest fits. GVariant reads any bytes, and a wrong bit could hide a blocker for good. */
static GBytes *read_intact(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    if (!file || g_mapped_file_get_length(file) < DIGEST_LENGTH)
        return g_bytes_new(NULL, 0);
    const char *contents = g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file) - DIGEST_LENGTH;
    g_autofree char *digest = sha256_of_bytes(contents + DIGEST_LENGTH, size);
    g_autoptr(GBytes) whole = g_mapped_file_get_bytes(file);
    return g_bytes_new_from_bytes(whole, DIGEST_LENGTH, memcmp(contents, digest, DIGEST_LENGTH) == 0 ? size : 0);
}

static bool write_with_digest(const char *path, GVariant *cache, GError **error)
{
    size_t size = g_variant_get_size(cache);
    g_autofree char *contents = g_malloc(DIGEST_LENGTH + size);
    g_variant_store(cache, contents + DIGEST_LENGTH);
    g_autofree char *digest = sha256_of_bytes(contents + DIGEST_LENGTH, size);
    memcpy(contents, digest, DIGEST_LENGTH);
    return g_file_set_contents_full(path, contents, (gssize)(DIGEST_LENGTH + size), G_FILE_SET_CONTENTS_CONSISTENT,
                                    0600, error);
}

void survey_cache_load(Survey *survey, const char *path, const Target *target)
{
    g_autoptr(GBytes) bytes = read_intact(path);
    g_autoptr(GVariant) cache = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(STORED_TYPE), bytes, false));
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref);
    for (size_t i = 0; i < MEMBERS; i++)
        g_ptr_array_add(members, g_variant_get_child_value(cache, i));
    g_autofree char *wanted = identity(target), *witnesses = witness_directory(path);
    if (strcmp(g_variant_get_string(members->pdata[IDENTITY], NULL), wanted) == 0 &&
        modules_match(survey->modules, members->pdata[MODULES]))
        load_members(survey, (GVariant **)members->pdata);
    else
        remove_tree(witnesses);
}

bool survey_cache_save(const Survey *survey, const char *path, const Target *target, GError **error)
{
    GVariantBuilder modules;
    g_variant_builder_init(&modules, G_VARIANT_TYPE("a(ays)"));
    for (unsigned i = 0; i < survey->modules->list->len; i++) {
        Module *module = g_ptr_array_index(survey->modules->list, i);
        g_variant_builder_add(&modules, MODULE_FORMAT, module->path, module_hash(module));
    }
    unsigned covered_count;
    g_autofree gpointer *inputs = g_hash_table_get_keys_as_array(survey->inputs, NULL);
    g_autofree gpointer *covered = g_hash_table_get_keys_as_array(survey->covered, &covered_count);
    GVariant *members[MEMBERS] = {
        [IDENTITY] = g_variant_new_take_string(identity(target)),
        [GENERATION] = g_variant_new_uint32(survey->generation),
        [MODULES] = g_variant_builder_end(&modules),
        [INPUTS] = g_variant_new_strv((const char *const *)inputs, -1),
        [COVERED] = g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, covered, covered_count, sizeof(Place)),
        [EDGES] = store_sides(survey->edges),
        [TAKEN] = store_sides(survey->taken),
        [ENTRIES] = store_sides(survey->entries),
        [BLOCKERS] = store_blockers(survey),
    };
    g_autoptr(GVariant) cache = g_variant_ref_sink(g_variant_new_tuple(members, MEMBERS));
    return write_with_digest(path, cache, error);
}

char *survey_cache_keep_witness(const char *path, GBytes *input, const char *hash, GError **error)
{
    g_autofree char *directory = witness_directory(path), *copy = g_build_filename(directory, hash, NULL);
    size_t size;
    const char *bytes = g_bytes_get_data(input, &size);
    bool kept = make_directory(directory, 0700, error) &&
                g_file_set_contents_full(copy, bytes, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
    return kept ? g_steal_pointer(&copy) : NULL;
}

char *survey_cache_companion(const char *path, const char *name)
{
    g_autofree char *directory = witness_directory(path);
    return g_build_filename(directory, name, NULL);
}

void survey_cache_prune_witnesses(const Survey *survey, const char *path, const GPtrArray *guards, double seconds)
{
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTableIter blockers;
    g_hash_table_iter_init(&blockers, survey->blockers);
    for (const SurveyedBlocker *blocker; g_hash_table_iter_next(&blockers, NULL, (gpointer *)&blocker);)
        if (blocker->witness && !survey_has_taken(survey, &blocker->side))
            g_hash_table_add(named, g_path_get_basename(blocker->witness));
    each_of (const Guard, guard, guards)
        if (guard->branch->input)
            g_hash_table_add(named, g_path_get_basename(guard->branch->input));
    g_autofree char *directory = witness_directory(path);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *copy = path_join(directory, name);
        if (strlen(name) == DIGEST_LENGTH && !g_hash_table_contains(named, name))
            remove_if_older(copy, seconds);
    }
}

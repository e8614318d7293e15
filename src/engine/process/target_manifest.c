#include "engine/process/target_manifest.h"
#include "common/spawn/isolation.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "common/spawn/child.h"
#include "engine/process/qemu_choice.h"

#define MOST_LINKS 40 /* in one path, as for the kernel */
#define LDD_SECONDS 10

/* What the loader and scripts use without naming it. */
static const char *const system_paths[] = {"/etc/ld.so.cache", "/bin", "/sbin", "/lib", "/lib32", "/lib64", NULL};

/* Each tree is sorted by path, so that the same files give the same manifest. */
typedef struct {
    GTree *directories;
    GTree *links; /* to their text */
    GTree *files; /* to whether they are data */
} Inventory;

static void inventory_clear(Inventory *inventory)
{
    g_tree_unref(inventory->directories);
    g_tree_unref(inventory->links);
    g_tree_unref(inventory->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inventory, inventory_clear)

static int compare_paths(const void *first, const void *second, G_GNUC_UNUSED void *data)
{
    return strcmp(first, second);
}

/* Notes each link and directory on the way. Returns the real path, or NULL if there is none. */
static char *follow(Inventory *inventory, const char *from, const char *path, int *links_left)
{
    g_autofree char *here = g_strdup(g_path_is_absolute(path) ? "/" : from);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; here && *name; name++) {
        g_autofree char *parent = g_steal_pointer(&here), *next = g_canonicalize_filename(*name, parent);
        char *text = g_file_read_link(next, NULL);
        if (text) {
            g_autofree char *onward = g_strdup(text);
            g_tree_insert(inventory->links, g_steal_pointer(&next), text);
            here = --*links_left < 0 ? NULL : follow(inventory, parent, onward, links_left);
        } else if (g_file_test(next, G_FILE_TEST_EXISTS)) {
            if (g_file_test(next, G_FILE_TEST_IS_DIR))
                g_tree_insert(inventory->directories, g_strdup(next), NULL);
            here = g_steal_pointer(&next);
        }
    }
    return g_steal_pointer(&here);
}

/* Returns the real path, or NULL. */
static char *add_path(Inventory *inventory, const char *from, const char *path, bool is_data)
{
    int links_left = MOST_LINKS;
    g_autofree char *absolute = g_path_is_absolute(path) ? g_strdup(path) : path_join(from, path);
    char *real = follow(inventory, "/", absolute, &links_left);
    if (real && g_file_test(real, G_FILE_TEST_IS_REGULAR) && !g_tree_lookup(inventory->files, real))
        g_tree_insert(inventory->files, g_strdup(real), GINT_TO_POINTER(is_data));
    return real;
}

static bool is_overfull(const Inventory *inventory)
{
    return g_tree_nnodes(inventory->files) > MANIFEST_MAX_FILES ||
           g_tree_nnodes(inventory->links) > MANIFEST_MAX_FILES ||
           g_tree_nnodes(inventory->directories) > MANIFEST_MAX_FILES;
}

/* `seen` ends the circles that links can make. Hidden names, such as .env and .git, are taken only where they are
 * named. */
static void add_data(Inventory *inventory, const char *path, GHashTable *seen)
{
    g_autofree char *destination = real_path(path);
    char *real = isolation_hides(destination) ? NULL : add_path(inventory, "/", path, true);
    if (!real || !g_hash_table_add(seen, real))
        return;
    g_autofree char *directory = g_strdup(real);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && !is_overfull(inventory) && (name = g_dir_read_name(entries));) {
        g_autofree char *entry = path_join(directory, name);
        if (name[0] != '.')
            add_data(inventory, entry, seen);
    }
}

/* A survey knows a library by its real path, and dlopen() may have used a link beside that. */
static void add_aliases(Inventory *inventory, const char *directory)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = path_join(directory, name);
        g_autofree char *real = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? real_path(path) : NULL;
        if (real && g_tree_lookup_node(inventory->files, real))
            g_free(add_path(inventory, "/", path, false));
    }
}

/* The names under which the loader finds each library. ldd fails for a static program or a script, which have none. */
static void add_libraries(Inventory *inventory, const Target *target, const char *program)
{
    const char *search = g_environ_getenv(target->env, "LD_LIBRARY_PATH");
    g_autofree char *assignment = g_strconcat("LD_LIBRARY_PATH=", search, NULL), *listing = NULL;
    ChildOptions ldd = {.argv = WORDS("ldd", program),
                        .env = WORDS("PATH=/usr/bin:/bin", assignment),
                        .directory = target->directory,
                        .isolated = true};
    if (!child_run(&ldd, LDD_SECONDS, &listing, NULL))
        return;
    text_each_match (match, listing, "^\\t(?:.*? => )?(.*) \\(0x[0-9a-f]+\\)$") {
        g_autofree char *path = g_match_info_fetch(match, 1);
        g_free(add_path(inventory, target->directory, path, false));
    }
}

/* A survey sees only the program that a script ends in. */
static void add_interpreter(GPtrArray *paths, const Target *target)
{
    char line[256] = "";
    FILE *file = fopen(target->program, "re");
    if (!file)
        return;
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    fclose(file);
    char *interpreter = text_capture(line, "\\A#![ \\t]*(\\S+)");
    g_autofree char *name = text_capture(line, "\\A#![ \\t]*\\S*/env[ \\t]+(?:-S[ \\t]*)?(\\S+)");
    g_autoptr(Target) chosen = name ? target_new(WORDS(name), target->env, target->directory, NULL, NULL) : NULL;
    if (interpreter)
        g_ptr_array_add(paths, interpreter);
    if (chosen)
        g_ptr_array_add(paths, g_strdup(chosen->program));
}

static void add_programs(Inventory *inventory, const Target *target, const char *emulator, const json_object *modules)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_strdup(target->program));
    add_interpreter(paths, target);
    static const char *const preloads[] = {"LD_PRELOAD", "AFL_PRELOAD"};
    for (size_t i = 0; i < G_N_ELEMENTS(preloads); i++) {
        const char *list = g_environ_getenv(target->env, preloads[i]);
        g_auto(GStrv) names = g_strsplit_set(list ? list : "", ": ", -1);
        for (char **name = names; *name; name++)
            g_ptr_array_add(paths, g_strdup(*name));
    }
    if (emulator)
        g_ptr_array_add(paths, g_strdup(emulator));
    json_each (module, (json_object *)modules)
        g_ptr_array_add(paths, g_strdup(json_text(module, "path")));

    g_autoptr(GHashTable) directories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    each_of (const char, path, paths) {
        int before = g_tree_nnodes(inventory->files);
        g_autofree char *real = add_path(inventory, target->directory, path, false);
        if (g_tree_nnodes(inventory->files) == before)
            continue;
        add_libraries(inventory, target, real);
        g_hash_table_add(directories, g_path_get_dirname(real));
    }
    g_autofree const char **list = (const char **)g_hash_table_get_keys_as_array(directories, NULL);
    for (const char **directory = list; *directory; directory++)
        add_aliases(inventory, *directory);
}

static bool describe_files(const Inventory *inventory, json_object *files, GError **error)
{
    int64_t total = 0;
    for (GTreeNode *node = g_tree_node_first(inventory->files); node; node = g_tree_node_next(node)) {
        struct stat status = {0};
        stat(g_tree_node_key(node), &status);
        json_object *file = json_append_map(files);
        json_set_text(file, "path", g_tree_node_key(node));
        json_set_integer(file, "size", status.st_size);
        json_set_flag(file, "data", g_tree_node_value(node) != NULL);
        total += status.st_size;
    }
    if (is_overfull(inventory) || total > MANIFEST_MAX_BYTES)
        return fail_usage(error, "the target and its data are more than %d files or %d GiB; shorten TARGET_DATA_FILES",
                          MANIFEST_MAX_FILES, (int)(MANIFEST_MAX_BYTES >> 30));
    json_each (file, files) {
        g_autofree char *hash = sha256_of_file(json_text(file, "path"), error);
        if (!hash)
            return false;
        json_set_text(file, "hash", hash);
    }
    return true;
}

json_object *manifest_make(const Target *target, const json_object *modules, char *const *data, GError **error)
{
    g_auto(Inventory) inventory = {g_tree_new_full(compare_paths, NULL, g_free, NULL),
                                   g_tree_new_full(compare_paths, NULL, g_free, g_free),
                                   g_tree_new_full(compare_paths, NULL, g_free, NULL)};
    g_free(add_path(&inventory, "/", target->directory, false));
    for (const char *const *path = system_paths; *path; path++)
        g_free(add_path(&inventory, "/", *path, false));
    g_autofree char *emulator = target_emulator(target, NULL);
    add_programs(&inventory, target, emulator, modules);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *data; data++) {
        add_data(&inventory, *data, seen);
        if (g_file_test(*data, G_FILE_TEST_IS_REGULAR) && g_file_test(*data, G_FILE_TEST_IS_EXECUTABLE))
            add_libraries(&inventory, target, *data);
    }

    g_autoptr(json_object) manifest = json_object_new_object();
    struct utsname system;
    uname(&system);
    json_set_text(manifest, "machine", system.machine);
    json_set_text(manifest, "emulator", emulator);
    for (GTreeNode *node = g_tree_node_first(inventory.directories); node; node = g_tree_node_next(node))
        json_append_text(json_list(manifest, "directories"), g_tree_node_key(node));
    for (GTreeNode *node = g_tree_node_first(inventory.links); node; node = g_tree_node_next(node))
        json_set_text(json_map(manifest, "links"), g_tree_node_key(node), g_tree_node_value(node));
    return describe_files(&inventory, json_list(manifest, "files"), error) ? g_steal_pointer(&manifest) : NULL;
}

char **manifest_parse_data(const char *list, const Target *target, GError **error)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_auto(GStrv) names = g_strsplit(list ? list : "", ":", -1);
    for (char **name = names; *name; name++) {
        if (!*g_strstrip(*name))
            continue;
        g_autofree char *path = g_canonicalize_filename(*name, target->directory);
        if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
            fail_usage(error, "TARGET_DATA_FILES names %s, which does not exist; separate paths with colons", path);
            return NULL;
        }
        g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

static bool is_plain(const char *path)
{
    g_autofree char *canonical = path ? g_canonicalize_filename(path, "/") : NULL;
    return path && g_str_equal(path, canonical);
}

bool manifest_check(const json_object *manifest, GError **error)
{
    struct utsname system;
    uname(&system);
    if (g_strcmp0(json_text(manifest, "machine"), system.machine) != 0)
        return fail(error, "it runs on %s, and this host is %s", json_text(manifest, "machine"), system.machine);
    bool sound = json_count(json_member(manifest, "files")) > 0;
    json_each (file, json_member(manifest, "files"))
        sound &= is_plain(json_text(file, "path")) && json_text(file, "hash") &&
                 text_matches(json_text(file, "hash"), "\\A[0-9a-f]{64}\\z") && json_integer(file, "size") >= 0;
    json_each (directory, json_member(manifest, "directories"))
        sound &= is_plain(json_object_get_string(directory));
    return sound || fail(error, "the list of its files is damaged; restart the campaign");
}

#include "harness/library/build_fingerprint.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/files.h"
#include "common/base/lists.h"
#include "harness/library/private_files.h"
#include "harness/library/toolchain.h"

static int compare_names(const FTSENT **first, const FTSENT **second)
{
    return strcmp((*first)->fts_name, (*second)->fts_name);
}

/* Modes, times and empty directories do not count, since nothing depends on them once the library is built. */
static char *fingerprint_of(const json_object *build)
{
    g_autofree char *compiler = NULL, *api = path_join(json_text(build, "directory"), "api.json");
    toolchain_run(build, json_text(build, "directory"), WORDS("clang", "-dumpversion"), &compiler, NULL);
    g_autoptr(GString) facts = g_string_new(compiler);
    g_autofree char *private = path_join(json_text(build, "directory"), PRIVATE_LIST);
    FTS *tree = fts_open(WORDS(api, private, json_text(build, "tar"), json_text(build, "work")),
                         FTS_PHYSICAL | FTS_NOCHDIR, compare_names);
    for (const FTSENT *file; tree && (file = fts_read(tree));)
        if (file->fts_info == FTS_F || file->fts_info == FTS_SL)
            g_string_append_printf(facts, "%s %d %jd\n", file->fts_path, file->fts_info,
                                   (intmax_t)file->fts_statp->st_size);
    if (tree)
        fts_close(tree);
    return sha256_of_bytes(facts->str, facts->len);
}

void fingerprint_take(json_object *build)
{
    g_autofree char *fingerprint = fingerprint_of(build);
    json_set_text(build, "fingerprint", fingerprint);
}

bool fingerprint_holds(const json_object *build, const char *directory)
{
    /* A build of 0.1.0 does not know its own files. */
    if (g_strcmp0(json_text(build, "directory"), directory) != 0 || !json_member(build, "library_files"))
        return false;
    g_autofree char *fingerprint = fingerprint_of(build);
    return g_strcmp0(json_text(build, "fingerprint"), fingerprint) == 0;
}

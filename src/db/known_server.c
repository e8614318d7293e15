#include "db/known_server.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/log.h"
#include "db/store.h"

bool known_server_is_away(const char *dsn, const char *cache)
{
    g_autofree char *address = store_server_address(dsn);
    if (!address)
        return false;
    g_autofree char *directory = path_join(cache, "aafl", "servers"), *parent = g_path_get_dirname(cache);
    g_autofree char *name = sha256_of_bytes(address, strlen(address)), *mark = path_join(directory, name);
    if (!store_server_answers(dsn))
        return g_file_test(mark, G_FILE_TEST_EXISTS);
    g_autoptr(GError) error = NULL;
    if (g_file_test(parent, G_FILE_TEST_IS_DIR) &&
        !(make_directory(directory, 0700, &error) && write_text(mark, "", &error)))
        log_warning("%s; a later start will not wait for the database", error->message);
    return false;
}

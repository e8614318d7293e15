#include "project/known_server.h"

#include <string.h>

#include "base/files.h"
#include "store/store.h"

bool known_server_is_away(const char *dsn)
{
    g_autofree char *address = store_server_address(dsn);
    if (!address)
        return false;
    g_autofree char *directory = path_join(g_get_user_cache_dir(), "aafl", "servers");
    g_autofree char *name = sha256_of_bytes(address, strlen(address)), *mark = path_join(directory, name);
    if (!store_server_answers(dsn))
        return g_file_test(mark, G_FILE_TEST_EXISTS);
    if (make_directory(directory, 0700, NULL))
        write_text(mark, "", NULL);
    return false;
}

/* Any descriptor of the input file, however the target came by it. The file is known by its inode. */
#include <string.h>
#include <sys/stat.h>

#include "engine/process/routes/routes.h"

static bool carries(const InputFile *input, pid_t thread, int descriptor)
{
    char path[64];
    struct stat file;
    g_snprintf(path, sizeof path, "/proc/%d/fd/%d", thread, descriptor);
    return stat(path, &file) == 0 && file.st_dev == input->device && file.st_ino == input->inode;
}

static int64_t position(pid_t thread, int descriptor)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fdinfo/%d", thread, descriptor), *text = NULL;
    bool is_known = g_file_get_contents(path, &text, NULL, NULL) && g_str_has_prefix(text, "pos:");
    return is_known ? g_ascii_strtoll(text + strlen("pos:"), NULL, 10) : -1;
}

static bool states_length(const InputFile *input, uint64_t inode, uint64_t size)
{
    return inode == input->inode && size == input->size;
}

const InputRoute route_open_file = {.carries = carries, .position = position, .states_length = states_length};

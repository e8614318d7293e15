#include "campaign/afl/afl_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/duration.h"

#define COARSEST_TIME_STAMP_SECONDS 1.0

char *afl_file_read(const char *directory, const char *name, size_t limit, size_t *size)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    g_autofree char *text = NULL;
    ssize_t length = -1;
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
        size_t wanted = MIN(limit, (size_t)status.st_size);
        text = g_malloc(wanted + 1);
        length = pread(fd, text, wanted, status.st_size - (off_t)wanted);
    }
    close(fd);
    if (length < 0)
        return NULL;
    text[length] = '\0';
    if (size)
        *size = length;
    return g_steal_pointer(&text);
}

const char *afl_file_extension(const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && !strchr(dot, '/') ? dot + 1 : NULL;
}

bool afl_file_exists(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

double afl_file_modified(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    struct stat status;
    return stat(path, &status) < 0 ? 0 : (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
}

bool afl_folder_needs_scan(AflFolderStamp *stamp, const char *path)
{
    double modified = afl_file_modified(path, ".");
    if (modified == stamp->modified && stamp->settled)
        return false;
    *stamp = (AflFolderStamp){modified, seconds_since_epoch() > modified + COARSEST_TIME_STAMP_SECONDS};
    return true;
}

bool afl_file_is_input(const char *name)
{
    return name[0] != '.' && strcmp(name, "README.txt") != 0;
}

unsigned afl_file_count_inputs(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    unsigned count = 0;
    for (const char *file; folder && (file = g_dir_read_name(folder));)
        count += afl_file_is_input(file);
    return count;
}

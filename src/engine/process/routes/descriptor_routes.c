/* The kinds of descriptor, however the target came by them. */
#include <sys/sysmacros.h>

#include "engine/process/routes/routes.h"

/* The numbers of devices, from Linux's devices.txt. */
enum { MEMORY_MAJOR = 1, MASTER_MAJOR = 5, MASTER_MINOR = 2, FIRST_SLAVE_MAJOR = 136, LAST_SLAVE_MAJOR = 143 };

static bool is_input(const InputFile *input, const struct stat *file)
{
    return file->st_dev == input->device && file->st_ino == input->inode;
}

static bool is_file(const InputFile *input G_GNUC_UNUSED, const struct stat *file)
{
    return S_ISREG(file->st_mode);
}

static bool is_pipe(const InputFile *input G_GNUC_UNUSED, const struct stat *file)
{
    return S_ISFIFO(file->st_mode);
}

static bool is_socket(const InputFile *input G_GNUC_UNUSED, const struct stat *file)
{
    return S_ISSOCK(file->st_mode);
}

static bool is_terminal(const InputFile *input G_GNUC_UNUSED, const struct stat *file)
{
    return S_ISCHR(file->st_mode) &&
           (file->st_rdev == makedev(MASTER_MAJOR, MASTER_MINOR) ||
            (major(file->st_rdev) >= FIRST_SLAVE_MAJOR && major(file->st_rdev) <= LAST_SLAVE_MAJOR));
}

static bool is_null(const InputFile *input G_GNUC_UNUSED, const struct stat *file)
{
    return S_ISCHR(file->st_mode) && major(file->st_rdev) == MEMORY_MAJOR;
}

const InputRoute route_input_file = {.carries = is_input, .delivery = DELIVERY_INPUT, .name = "the input file"};
const InputRoute route_other_file = {.carries = is_file, .delivery = DELIVERY_STORED, .name = "a file"};
const InputRoute route_pipe = {.carries = is_pipe, .delivery = DELIVERY_QUEUED, .name = "a pipe"};
const InputRoute route_socket = {.carries = is_socket, .delivery = DELIVERY_PEER, .name = "a socket"};
const InputRoute route_terminal = {
    .carries = is_terminal, .delivery = DELIVERY_PEER, .name = "a terminal", .may_alter = true};
const InputRoute route_null = {.carries = is_null, .delivery = DELIVERY_NONE, .name = "/dev/null"};

#include "programs/aafl-worker/staged_files.h"

#include <errno.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/spawn/namespace.h"
#include "common/spawn/sysctl.h"

#define ROOT_OPTIONS "size=512m,mode=0755" /* for what the target writes */

static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", NULL};

/* Until the end, the working directory is the new root, and `path + 1` is a place in it. */

static bool make_place(const char *path, bool is_directory)
{
    g_autofree char *directory = is_directory ? g_strdup(path) : g_path_get_dirname(path);
    return (!directory[1] || g_mkdir_with_parents(directory + 1, 0755) == 0) &&
           (is_directory || mknod(path + 1, S_IFREG | 0600, 0) == 0 || errno == EEXIST);
}

static bool bind_at(const char *source, const char *path, int flags, GError **error)
{
    return (make_place(path, g_file_test(source, G_FILE_TEST_IS_DIR)) &&
            mount(source, path + 1, NULL, MS_BIND | flags, NULL) == 0) ||
           fail_errno(error, "cannot mount %s", path);
}

/* The cache serves other campaigns too. A user namespace must keep the flags that the mount had. */
static bool add_file(const char *cache, const json_object *file, GError **error)
{
    const char *path = json_text(file, "path");
    g_autofree char *source = path_join(cache, json_text(file, "hash"));
    struct statvfs disk = {0};
    statvfs(source, &disk);
    unsigned long kept = disk.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC);
    return bind_at(source, path, 0, error) &&
           (mount(NULL, path + 1, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | kept, NULL) == 0 ||
            fail_errno(error, "cannot protect %s", path));
}

static bool add_job_directories(const json_object *request, GError **error)
{
    g_autoptr(json_object) directories = json_object_new_array();
    static const char *const members[] = {"scratch", "output", "z3_directory"};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        if (json_text(request, members[i]))
            json_include_text(directories, json_text(request, members[i]));
    json_each (input, json_member(request, "inputs")) {
        g_autofree char *directory = g_path_get_dirname(json_object_get_string(input));
        json_include_text(directories, directory);
    }
    json_each (directory, directories)
        if (!bind_at(json_object_get_string(directory), json_object_get_string(directory), 0, error))
            return false;
    return true;
}

static bool mount_files(const json_object *request, const json_object *stage, GError **error)
{
    const json_object *manifest = json_member(stage, "manifest");
    if (!make_place("/tmp", true) || !make_place("/var/tmp", true) || !make_place("/dev/shm", true))
        return fail_errno(error, "cannot make temporary directories");
    json_each (directory, json_member(manifest, "directories"))
        if (!make_place(json_object_get_string(directory), true))
            return fail_errno(error, "cannot make %s", json_object_get_string(directory));
    json_each (file, json_member(manifest, "files"))
        if (!add_file(json_text(stage, "cache"), file, error))
            return false;
    for (const char *const *device = devices; *device; device++)
        if (!bind_at(*device, *device, 0, error))
            return false;
    return bind_at("/proc", "/proc", MS_REC, error) && add_job_directories(request, error);
}

/* Only in the new root, where none can lead out of it. One that cannot be made shows in the trial. */
static void add_links(json_object *links)
{
    static const char *const streams[][2] = {
        {"/dev/fd", "/proc/self/fd"}, {"/dev/stdin", "fd/0"}, {"/dev/stdout", "fd/1"}, {"/dev/stderr", "fd/2"}};
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++)
        json_set_text(links, streams[i][0], streams[i][1]);
    json_object_object_foreach (links, path, text)
        if (symlink(json_object_get_string(text), path) < 0)
            fprintf(stderr, "cannot make the link %s: %s\n", path, g_strerror(errno));
}

static void raise_loopback(void)
{
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    int handle = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    ioctl(handle, SIOCSIFFLAGS, &loopback);
    close(handle);
}

bool staged_files_enter(const json_object *request, GError **error)
{
    const json_object *stage = json_member(json_member(request, "target"), "stage");
    if (!stage)
        return true;
    g_autofree char *root = path_join(json_text(request, "scratch"), "root");
    if (mkdir(root, 0700) < 0)
        return fail_errno(error, "cannot make %s", root);
    if (!namespace_enter(CLONE_NEWNET | CLONE_NEWIPC) || mount("stage", root, "tmpfs", 0, ROOT_OPTIONS) < 0 ||
        chdir(root) < 0) {
        const char *cause = g_strerror(errno);
        g_autofree char *remedy = sysctl_namespace_remedy();
        return fail_usage(error, "cannot make a namespace for its files (%s); %s", cause, remedy);
    }
    if (!mount_files(request, stage, error))
        return false;
    if (syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0 || chdir("/") < 0)
        return fail_errno(error, "cannot enter the root of its files");
    add_links(json_map(json_member(stage, "manifest"), "links"));
    raise_loopback();
    const char *emulator = json_text(json_member(stage, "manifest"), "emulator");
    g_autofree char *programs = emulator ? g_path_get_dirname(emulator) : NULL;
    if (programs)
        g_setenv("PATH", programs, true);
    return namespace_seal() || fail_errno(error, "cannot give up the rights of its namespace");
}

/* ways_to_read WAY FILE: reads the file in the named way and hands it to LLVMFuzzerTestOneInput(). */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "goal.h"

static const char *path;
static uint8_t buffer[4096];
static atomic_int busy_threads;

static void check(ssize_t size)
{
    if (size > 0)
        LLVMFuzzerTestOneInput(buffer, (size_t)size);
}

static void by_read(void)
{
    check(read(open(path, O_RDONLY), buffer, sizeof buffer));
}

static void by_small_reads(void)
{
    int fd = open(path, O_RDONLY);
    ssize_t size = 0;
    for (ssize_t got; size < 256 && (got = read(fd, buffer + size, 7)) > 0;)
        size += got;
    check(size);
}

static void by_pread(void)
{
    int fd = open(path, O_RDONLY);
    off_t size = lseek(fd, 0, SEEK_END);
    if (size <= (off_t)sizeof buffer)
        check(pread(fd, buffer, (size_t)size, 0));
}

static void by_readv(void)
{
    struct iovec parts[] = {{buffer, 5}, {buffer + 5, sizeof buffer - 5}};
    check(readv(open(path, O_RDONLY), parts, 2));
}

static void by_stat_and_read(void)
{
    struct stat file;
    if (stat(path, &file) == 0 && file.st_size <= (off_t)sizeof buffer &&
        read(open(path, O_RDONLY), buffer, (size_t)file.st_size) == file.st_size)
        check(file.st_size);
}

static void by_fread(void)
{
    check((ssize_t)fread(buffer, 1, sizeof buffer, fopen(path, "rb")));
}

static void by_ftell_and_fread(void)
{
    FILE *file = fopen(path, "rb");
    fseek(file, 0, SEEK_END);
    long size = ftell(file);
    rewind(file);
    if (size <= (long)sizeof buffer && fread(buffer, (size_t)size, 1, file) == 1)
        check(size);
}

static void by_getc(void)
{
    FILE *file = fopen(path, "rb");
    ssize_t size = 0;
    for (int byte; size < (ssize_t)sizeof buffer && (byte = getc(file)) != EOF;)
        buffer[size++] = (uint8_t)byte;
    check(size);
}

static void by_mmap(void)
{
    int fd = open(path, O_RDONLY);
    struct stat file;
    const uint8_t *data = fstat(fd, &file) ? MAP_FAILED : mmap(0, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data != MAP_FAILED)
        LLVMFuzzerTestOneInput(data, (size_t)file.st_size);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned long rounds; /* shares a page with the buffer and the lock */

static void *keep_busy(void *makes_calls)
{
    busy_threads++;
    for (;;) {
        pthread_mutex_lock(&lock);
        rounds++;
        pthread_mutex_unlock(&lock);
        free(malloc(rounds % 500));
        if (makes_calls)
            usleep(100);
    }
    return NULL;
}

/* Gets to the check only if it sees the other threads' stores, and they see its own. */
static void *read_among_threads(void *unused)
{
    ssize_t size = (ssize_t)fread(buffer, 1, sizeof buffer, fopen(path, "rb"));
    pthread_mutex_lock(&lock);
    unsigned long before = rounds;
    pthread_mutex_unlock(&lock);
    while (rounds == before)
        continue;
    check(size);
    return unused;
}

static void by_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, keep_busy, NULL);
    pthread_create(&thread, NULL, keep_busy, buffer);
    while (busy_threads < 2)
        usleep(100);
    pthread_create(&thread, NULL, read_among_threads, NULL);
    pthread_join(thread, NULL);
}

static void by_thread_after_fstat(void)
{
    struct stat file;
    if (fstat(open(path, O_RDONLY), &file) == 0 && file.st_size > 0)
        by_thread();
}

static void by_child(void)
{
    if (fork() == 0)
        by_read();
    else
        wait(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {
        {"read", by_read},
        {"small_reads", by_small_reads},
        {"pread", by_pread},
        {"readv", by_readv},
        {"stat_and_read", by_stat_and_read},
        {"ftell_and_fread", by_ftell_and_fread},
        {"fread", by_fread},
        {"getc", by_getc},
        {"thread_after_fstat", by_thread_after_fstat},
        {"mmap", by_mmap},
        {"thread", by_thread},
        {"child", by_child},
    };
    for (size_t i = 0; argc == 3 && i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) == 0) {
            path = argv[2];
            ways[i].run();
            return 0;
        }
    }
    return 2;
}

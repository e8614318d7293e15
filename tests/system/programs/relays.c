/* relays WAY FILE: reads the file, sends it on in the named way, and hands what arrives to LLVMFuzzerTestOneInput(). */
#define _GNU_SOURCE
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "goal.h"

enum { ROOM = 512, PADDING = 300000 };

static const char *path;
static uint8_t input[ROOM], arrived[ROOM];
static size_t size;
static int ends[2]; /* for reading, and for writing */

static void load(void)
{
    size = (size_t)read(open(path, O_RDONLY), input, sizeof input);
}

static void check(ssize_t count)
{
    if (count > 0)
        LLVMFuzzerTestOneInput(arrived, (size_t)count);
}

static void send_input(void)
{
    load();
    if (write(ends[1], input, size) != (ssize_t)size)
        exit(1);
    close(ends[1]);
}

static void *receive_all(void *unused)
{
    ssize_t count = 0;
    for (ssize_t got; count < ROOM - 7 && (got = read(ends[0], arrived + count, 7)) > 0;)
        count += got;
    check(count);
    return unused;
}

static void by_pipe(void)
{
    if (pipe(ends) == 0)
        send_input();
    receive_all(NULL);
}

static void by_pipe_after_greeting(void)
{
    char greeting[3];
    if (pipe(ends) == 0 && write(ends[1], "mmm", 3) == 3)
        send_input();
    for (int i = 0; i < 3; i++)
        if (read(ends[0], greeting, 1) != 1)
            return;
    receive_all(NULL);
}

static void by_peeking(void)
{
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    load();
    send(ends[1], input, size, 0);
    recv(ends[0], arrived, 4, MSG_PEEK);
    check(recv(ends[0], arrived, sizeof arrived, 0));
}

static void by_vectors(void)
{
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    load();
    struct iovec out[] = {{input, 3}, {input + 3, size - 3}}, in[] = {{arrived, 5}, {arrived + 5, ROOM - 5}};
    if (size >= 3 && sendmsg(ends[1], &(struct msghdr){.msg_iov = out, .msg_iovlen = 2}, 0) > 0)
        check(recvmsg(ends[0], &(struct msghdr){.msg_iov = in, .msg_iovlen = 2}, 0));
}

/* The first datagram is cut short. */
static void by_datagrams(void)
{
    char head[2];
    socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
    load();
    struct iovec out[] = {{"header", 6}, {input, size}}, in[] = {{head, sizeof head}, {arrived, ROOM}};
    struct mmsghdr sent[2] = {0}, got[2] = {0};
    for (int i = 0; i < 2; i++) {
        sent[i].msg_hdr = (struct msghdr){.msg_iov = out + i, .msg_iovlen = 1};
        got[i].msg_hdr = (struct msghdr){.msg_iov = in + i, .msg_iovlen = 1};
    }
    if (sendmmsg(ends[1], sent, 2, 0) == 2 && recvmmsg(ends[0], got, 2, 0, NULL) == 2)
        check(got[1].msg_len);
}

static int bind_loopback(int type)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int server = socket(AF_INET, type, 0);
    ends[1] = socket(AF_INET, type, 0);
    if (bind(server, (struct sockaddr *)&address, length) != 0 || (type == SOCK_STREAM && listen(server, 1) != 0) ||
        getsockname(server, (struct sockaddr *)&address, &length) != 0 ||
        connect(ends[1], (struct sockaddr *)&address, length) != 0)
        exit(1);
    return server;
}

static void by_tcp(void)
{
    int server = bind_loopback(SOCK_STREAM);
    send_input();
    ends[0] = accept(server, NULL, NULL);
    receive_all(NULL);
}

static void by_udp(void)
{
    int server = bind_loopback(SOCK_DGRAM);
    send_input();
    check(recvfrom(server, arrived, sizeof arrived, 0, NULL, NULL));
}

static void by_terminal(void)
{
    struct termios mode;
    ends[1] = posix_openpt(O_RDWR | O_NOCTTY);
    unlockpt(ends[1]);
    ends[0] = open(ptsname(ends[1]), O_RDWR | O_NOCTTY);
    tcgetattr(ends[0], &mode);
    cfmakeraw(&mode);
    tcsetattr(ends[0], TCSANOW, &mode);
    load();
    if (write(ends[1], input, size) > 0)
        check(read(ends[0], arrived, sizeof arrived));
}

static void by_memfd(void)
{
    int file = memfd_create("input", 0);
    struct stat status;
    load();
    if (pwrite(file, input, size, 100) > 0 && fstat(file, &status) == 0)
        LLVMFuzzerTestOneInput((uint8_t *)mmap(NULL, ROOM + 100, PROT_READ, MAP_PRIVATE, file, 0) + 100,
                               (size_t)status.st_size - 100);
}

static void by_mapped_memfd(void)
{
    int file = memfd_create("input", 0);
    load();
    if (ftruncate(file, ROOM) != 0)
        return;
    void *view = mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    memcpy(view, input, size);
    munmap(view, ROOM);
    check(read(file, arrived, size));
}

static void by_tmpfile(void)
{
    FILE *file = tmpfile();
    load();
    fwrite(input, 1, size, file);
    rewind(file);
    check((ssize_t)fread(arrived, 1, sizeof arrived, file));
}

static void by_sendfile(void)
{
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    sendfile(ends[1], open(path, O_RDONLY), NULL, ROOM);
    close(ends[1]);
    receive_all(NULL);
}

static void by_splice(void)
{
    int file = memfd_create("input", 0);
    if (pipe(ends) == 0)
        send_input();
    splice(ends[0], NULL, file, &(loff_t){0}, ROOM, 0);
    check(read(file, arrived, sizeof arrived));
}

static void by_waiting_thread(void)
{
    pthread_t server;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    pthread_create(&server, NULL, receive_all, NULL);
    usleep(1000);
    send_input();
    pthread_join(server, NULL);
}

static atomic_int stage;

static void *spin(void *unused)
{
    for (stage = 1; stage != 2;)
        continue;
    LLVMFuzzerTestOneInput(input, size);
    return unused;
}

static void by_spinning_thread(void)
{
    pthread_t server;
    pthread_create(&server, NULL, spin, NULL);
    while (stage != 1)
        usleep(100);
    load();
    stage = 2;
    pthread_join(server, NULL);
}

/* As a desocketing library does, this passes the input on in a write that is larger than the pipe. */
static void *feed(void *unused)
{
    static uint8_t padded[PADDING];
    load();
    memcpy(padded, input, size);
    if (write(ends[1], padded, sizeof padded) > 0)
        pause();
    return unused;
}

static void by_cancelled_feeder(void)
{
    pthread_t feeder;
    if (pipe(ends) != 0)
        return;
    pthread_create(&feeder, NULL, feed, NULL);
    ssize_t count = read(ends[0], arrived, sizeof arrived);
    pthread_cancel(feeder);
    pthread_join(feeder, NULL);
    check(count == ROOM ? (ssize_t)size : 0);
}

static void by_later_child(void)
{
    load();
    if (fork() == 0)
        LLVMFuzzerTestOneInput(input, size);
    wait(NULL);
}

static void by_waiting_child(void)
{
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    if (fork() == 0) {
        close(ends[1]);
        receive_all(NULL);
        return;
    }
    usleep(1000);
    send_input();
    wait(NULL);
}

static void by_shared_memory(void)
{
    size_t *shared = mmap(NULL, sizeof size + ROOM, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (fork() == 0) {
        load();
        memcpy(shared + 1, input, *shared = size);
        return;
    }
    wait(NULL);
    LLVMFuzzerTestOneInput((uint8_t *)(shared + 1), *shared);
}

/* This needs desocket.c. */
static void as_server(void)
{
    ends[0] = accept(socket(AF_UNIX, SOCK_STREAM, 0), NULL, NULL);
    receive_all(NULL);
}

static void to_nobody(void)
{
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    send_input();
}

static void to_counter(void)
{
    int counter = eventfd(0, 0);
    load();
    if (write(counter, input, 8) == 8)
        check(read(counter, arrived, 8));
}

static void to_program(void)
{
    FILE *program = popen("exec cat >/dev/null", "w");
    load();
    fwrite(input, 1, size, program);
    pclose(program);
}

static void to_arguments(void)
{
    load();
    if (fork() == 0)
        execlp("true", "true", input, (char *)NULL);
    wait(NULL);
}

// clang-format off
#define WAY(name) {#name, name}
static const struct {
    const char *name;
    void (*run)(void);
} ways[] = {
    WAY(by_pipe), WAY(by_pipe_after_greeting), WAY(by_peeking), WAY(by_vectors), WAY(by_datagrams), WAY(by_tcp),
    WAY(by_udp), WAY(by_terminal), WAY(by_memfd), WAY(by_mapped_memfd), WAY(by_tmpfile), WAY(by_sendfile),
    WAY(by_splice), WAY(by_waiting_thread), WAY(by_spinning_thread), WAY(by_cancelled_feeder), WAY(by_later_child),
    WAY(by_waiting_child), WAY(by_shared_memory), WAY(to_nobody), WAY(to_counter), WAY(to_program), WAY(to_arguments),
    WAY(as_server),
};
// clang-format on

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) == 0) {
            path = argv[2];
            ways[i].run();
            return 0;
        }
    }
    return 2;
}

/* A desocketing library: accept() gives one end of a socketpair, and a thread copies standard input to the other. */
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

static int ends[2];

static void *feed(void *unused)
{
    char buffer[65536];
    for (ssize_t got; poll(&(struct pollfd){0, POLLIN, 0}, 1, 15) > 0 && (got = read(0, buffer, sizeof buffer)) > 0;)
        send(ends[1], buffer, (size_t)got, 0);
    shutdown(ends[1], SHUT_WR);
    return unused;
}

int accept(int server, struct sockaddr *address, socklen_t *length)
{
    pthread_t feeder;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    pthread_create(&feeder, NULL, feed, NULL);
    return ends[0];
}

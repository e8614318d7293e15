/*
 * Keeps a harness off the network, by way of the linker's --wrap. No name is looked up, and only this host's loopback
 * can be reached. Addresses that are written as numbers are still parsed. It is both C and C++.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker chooses these names. */

int __real_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found);
int __real_getnameinfo(const struct sockaddr *address, socklen_t size, char *host, socklen_t host_size, char *service,
                       socklen_t service_size, int flags);
int __real_connect(int socket, const struct sockaddr *address, socklen_t size);
ssize_t __real_sendto(int socket, const void *data, size_t count, int flags, const struct sockaddr *address,
                      socklen_t size);

int __wrap_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found)
{
    static struct addrinfo any;
    struct addrinfo numeric = hints ? *hints : any;
    numeric.ai_flags |= AI_NUMERICHOST;
    return __real_getaddrinfo(name, service, &numeric, found);
}

int __wrap_getnameinfo(const struct sockaddr *address, socklen_t size, char *host, socklen_t host_size, char *service,
                       socklen_t service_size, int flags)
{
    return __real_getnameinfo(address, size, host, host_size, service, service_size, flags | NI_NUMERICHOST);
}

#define FINDS_NOTHING(name, type, nothing)                                                                             \
    type __wrap_##name(void)                                                                                           \
    {                                                                                                                  \
        h_errno = HOST_NOT_FOUND;                                                                                      \
        return nothing;                                                                                                \
    }
FINDS_NOTHING(gethostbyname, void *, NULL)
FINDS_NOTHING(gethostbyname2, void *, NULL)
FINDS_NOTHING(gethostbyaddr, void *, NULL)
FINDS_NOTHING(getnetbyname, void *, NULL)
FINDS_NOTHING(res_query, int, -1)
FINDS_NOTHING(res_search, int, -1)
FINDS_NOTHING(res_nquery, int, -1)
FINDS_NOTHING(res_nsearch, int, -1)

/* The reentrant forms differ only in the arguments that say what is sought. */
#define STORES_NOTHING(name, ...)                                                                                      \
    int __wrap_##name(__VA_ARGS__, void *entry, char *room, size_t room_size, void **found, int *error)                \
    {                                                                                                                  \
        *found = NULL;                                                                                                 \
        *error = HOST_NOT_FOUND;                                                                                       \
        return 0;                                                                                                      \
    }
STORES_NOTHING(gethostbyname_r, const char *name)
STORES_NOTHING(gethostbyname2_r, const char *name, int family)
STORES_NOTHING(gethostbyaddr_r, const void *address, socklen_t size, int family)
STORES_NOTHING(getnetbyname_r, const char *name)

static int is_remote(const struct sockaddr *address, socklen_t size)
{
    if (address && size >= sizeof(struct sockaddr_in) && address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 != IN_LOOPBACKNET;
    return address && size >= offsetof(struct sockaddr_in6, sin6_scope_id) && address->sa_family == AF_INET6 &&
           !IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

static int refuse(void)
{
    errno = ENETUNREACH;
    return -1;
}

int __wrap_connect(int socket, const struct sockaddr *address, socklen_t size)
{
    return is_remote(address, size) ? refuse() : __real_connect(socket, address, size);
}

ssize_t __wrap_sendto(int socket, const void *data, size_t count, int flags, const struct sockaddr *address,
                      socklen_t size)
{
    return is_remote(address, size) ? refuse() : __real_sendto(socket, data, count, flags, address, size);
}

/* NOLINTEND(*-reserved-identifier,cert-dcl*) */
#ifdef __cplusplus
}
#endif

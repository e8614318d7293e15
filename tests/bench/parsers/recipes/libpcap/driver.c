/* The input is a filter, a zero byte, and a capture file. */
#define _GNU_SOURCE
#include <errno.h>
#include <netdb.h>
#include <pcap/pcap.h>
#include <stdint.h>
#include <string.h>

/* Names in a filter are never looked up. */
int getaddrinfo(const char *node, const char *service, const struct addrinfo *hints, struct addrinfo **result)
{
    return EAI_NONAME;
}

int getnetbyname_r(const char *name, struct netent *entry, char *buffer, size_t size, struct netent **result,
                   int *error)
{
    *result = NULL;
    return ENOENT;
}

int ether_hostton(const char *name, void *address)
{
    return -1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memchr(data, 0, size < 200 ? size : 200);
    if (!end || end + 1 == data + size)
        return 0;
    char error[PCAP_ERRBUF_SIZE];
    FILE *file = fmemopen((void *)(end + 1), data + size - end - 1, "rb");
    pcap_t *capture = pcap_fopen_offline(file, error);
    if (!capture) {
        fclose(file);
        return 0;
    }
    struct bpf_program filter;
    int compiled = pcap_compile(capture, &filter, (const char *)data, 1, 0xffffff00) == 0;
    struct pcap_pkthdr *header;
    const u_char *packet;
    while (pcap_next_ex(capture, &header, &packet) > 0)
        if (compiled)
            pcap_offline_filter(&filter, header, packet);
    if (compiled)
        pcap_freecode(&filter);
    pcap_close(capture);
    return 0;
}

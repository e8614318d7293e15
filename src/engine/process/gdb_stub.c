#include "engine/process/gdb_stub.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

bool stub_connect(Stub *stub, const char *directory, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int folder = open(directory, O_PATH | O_CLOEXEC);
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder, name);
    stub->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    stub->closed = stub->socket < 0 || connect(stub->socket, (struct sockaddr *)&address, sizeof address) != 0;
    /* The socket is removed because the target may list the directory. */
    unlink(address.sun_path);
    if (folder >= 0)
        close(folder);
    return !stub->closed;
}

static void send_text(Stub *stub, const char *text)
{
    stub->closed |= send(stub->socket, text, strlen(text), MSG_NOSIGNAL) != (ssize_t)strlen(text);
    stub->owes_ack = false;
}

void stub_send(Stub *stub, const char *packet)
{
    uint8_t sum = 0;
    for (const char *letter = packet; *letter; letter++)
        sum += (uint8_t)*letter;
    g_autofree char *framed = g_strdup_printf("%s$%s#%02x", stub->owes_ack ? "+" : "", packet, sum);
    send_text(stub, framed);
}

void stub_acknowledge(Stub *stub)
{
    if (stub->owes_ack)
        send_text(stub, "+");
}

const char *stub_receive(Stub *stub)
{
    ssize_t count = recv(stub->socket, stub->received + stub->filled, sizeof stub->received - stub->filled, 0);
    stub->closed |= count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
    stub->filled += (size_t)MAX(count, 0);
    char *limit = stub->received + stub->filled, *start = memchr(stub->received, '$', stub->filled);
    char *end = start ? memchr(start, '#', (size_t)(limit - start)) : NULL;
    if (!end || limit - end < (ptrdiff_t)strlen("#00"))
        return NULL;
    *end = '\0';
    stub->filled = 0;
    stub->owes_ack = true;
    return start + 1;
}

void stub_append_hex(GString *packet, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        g_string_append_c(packet, digits[bytes[i] >> 4]);
        g_string_append_c(packet, digits[bytes[i] & 15]);
    }
}

bool stub_parse_hex(const char *text, uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++, text += 2) {
        if (!g_ascii_isxdigit(text[0]) || !g_ascii_isxdigit(text[1]))
            return false;
        bytes[i] = (uint8_t)(g_ascii_xdigit_value(text[0]) << 4 | g_ascii_xdigit_value(text[1]));
    }
    return true;
}

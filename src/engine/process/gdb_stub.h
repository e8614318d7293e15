/* The packets of gdb's remote protocol. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define STUB_MAX_PACKET_BYTES 8192

typedef struct {
    int socket;
    bool closed;
    bool owes_ack;
    size_t filled;
    char received[STUB_MAX_PACKET_BYTES];
} Stub;

/* Connects to the listening socket of that name in the directory. */
bool stub_connect(Stub *stub, const char *directory, const char *name);
void stub_send(Stub *stub, const char *packet);
/* Reads what has arrived. NULL until that is a whole packet, which is valid until the next call. */
const char *stub_receive(Stub *stub);
/* Acknowledges the last packet received. Sending the next packet does this too. */
void stub_acknowledge(Stub *stub);

void stub_append_hex(GString *packet, const uint8_t *bytes, size_t size);
/* Returns false unless the text starts with `size` bytes in hexadecimal. */
bool stub_parse_hex(const char *text, uint8_t *bytes, size_t size);

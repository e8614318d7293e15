/* A server behind a socketpair, whose client sends the input. With MODBUS_REPORT, it prints each reply's function. */
#include <modbus.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#ifndef NEW_SERVER
#define NEW_SERVER() modbus_new_tcp("127.0.0.1", 502) /* it never connects */
#endif

enum { MAX_BYTES = 4096, MAX_REQUESTS = 8, REGISTERS = 500, UNIT = 1 };

static void report_reply(modbus_t *server, int client)
{
    uint8_t reply[MODBUS_MAX_ADU_LENGTH];
    int function = modbus_get_header_length(server);
    if (recv(client, reply, sizeof reply, MSG_DONTWAIT) > function)
        dprintf(STDOUT_FILENO, "%d\n", reply[function]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int ends[2];
    if (size > MAX_BYTES || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return 0;
    send(ends[0], data, size, 0);
    shutdown(ends[0], SHUT_WR);

    modbus_t *server = NEW_SERVER();
    modbus_mapping_t *mapping = modbus_mapping_new(REGISTERS, REGISTERS, REGISTERS, REGISTERS);
    modbus_set_slave(server, UNIT);
    modbus_set_socket(server, ends[1]);
    modbus_set_response_timeout(server, 0, 1); /* it sleeps for that long after a bad request */
    uint8_t request[MODBUS_MAX_ADU_LENGTH];
    for (int count = 0, length; count < MAX_REQUESTS && (length = modbus_receive(server, request)) >= 0; count++) {
        if (length > 0 && modbus_reply(server, request, length, mapping) > 0 && getenv("MODBUS_REPORT"))
            report_reply(server, ends[0]);
    }
    modbus_mapping_free(mapping);
    modbus_free(server);
    close(ends[0]);
    close(ends[1]);
    return 0;
}

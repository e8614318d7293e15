/*
 * 512 gates in a shared library, with their keys in the data file `keys`; with -DPROGRAM, the program that calls it.
 * An input is a ticket of 8 bytes, which chooses a gate, and an answer of 4. Neither a fuzzer nor the tracer can forge
 * a ticket, so a test decides when each gate becomes a blocker.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void turnstiles(const unsigned char *input);

#ifdef PROGRAM
int main(void)
{
    unsigned char input[12];
    if (read(STDIN_FILENO, input, sizeof input) == sizeof input)
        turnstiles(input);
    return 0;
}
#else
#define GATE(n)                                                                                                        \
    case n:                                                                                                            \
        if (answer * 0x9E3779B1U == keys[n])                                                                           \
            printf("gate %d\n", n);                                                                                    \
        break;
#define GATES_8(n)                                                                                                     \
    GATE(8 * (n))                                                                                                      \
    GATE(8 * (n) + 1)                                                                                                  \
    GATE(8 * (n) + 2) GATE(8 * (n) + 3) GATE(8 * (n) + 4) GATE(8 * (n) + 5) GATE(8 * (n) + 6) GATE(8 * (n) + 7)
#define GATES_32(n) GATES_8(4 * (n)) GATES_8(4 * (n) + 1) GATES_8(4 * (n) + 2) GATES_8(4 * (n) + 3)
#define GATES_128(n) GATES_32(4 * (n)) GATES_32(4 * (n) + 1) GATES_32(4 * (n) + 2) GATES_32(4 * (n) + 3)

/* The result of a system call does not depend on the input, as far as the tracer knows. */
static uint64_t launder(const unsigned char *bytes)
{
    uint64_t value = 0;
    for (int i = 7; i >= 0; i--)
        value = value << 8 | umask(umask(bytes[i]));
    return value;
}

void turnstiles(const unsigned char *input)
{
    uint32_t keys[512] = {0}, answer;
    FILE *file = fopen("keys", "rb");
    if (!file || fread(keys, sizeof keys, 1, file) != 1)
        exit(1);
    fclose(file);
    memcpy(&answer, input + 8, sizeof answer);
    if (!getenv("__AFL_SHM_ID"))
        usleep(20000); /* so that a fault can strike during an attempt */
    switch (launder(input) * 0xD6E8FEB86659FD93 - 0x5851F42D4C957F2D) {
        GATES_128(0)
        GATES_128(1)
        GATES_128(2)
        GATES_128(3)
    }
}
#endif

/* Records of many kinds, of which one leads through a table of handlers and three checks to the code that is aimed at.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile unsigned sink;

static uint32_t word_at(const uint8_t *data, int index)
{
    uint32_t word;
    memcpy(&word, data + 4 * index, sizeof word);
    return word;
}

__attribute__((noinline)) static void unpack(const uint8_t *data)
{
    puts("unpacked");
    fflush(stdout);
    if (word_at(data, 4) == 0x0BADF00D)
        abort(); /* fault */
}

static void read_archive(const uint8_t *data)
{
    if (word_at(data, 1) * 3 != 0x11223344)
        return;
    if ((word_at(data, 2) ^ 0x5A5A5A5A) != 0x01020304)
        return;
    if (word_at(data, 3) + word_at(data, 2) == 0x7EADBEEF) {
        puts("deep"); /* deep */
        unpack(data);
    }
}

static void read_note(const uint8_t *data)
{
    if (word_at(data, 1) == 0x600DCAFE)
        puts("note"); /* note */
    /* A square is never 2 modulo 4. */
    volatile uint32_t square = word_at(data, 2) * word_at(data, 2);
    if (square % 4 == 2)   /* last check */
        puts("no square"); /* impossible */
}

static void read_padding(const uint8_t *data)
{
    sink += data[4];
}

void never_called(void);
void never_called(void)
{
    puts("never");
}

struct handler {
    uint32_t tag;
    void (*read)(const uint8_t *data);
} handlers[] = {{0x64656573, read_padding}, {0x45544F4E, read_note}, {0x48435241, read_archive}, {0, NULL}};

int main(int argc, char **argv)
{
    uint8_t data[32] = {0};
    puts("started"); /* start */
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
    if (!file || fread(data, 1, sizeof data, file) < 20)
        return 1;
    for (const struct handler *handler = handlers; handler->read; handler++) {
        if (handler->tag == word_at(data, 0))
            handler->read(data);
    }
    return 0;
}

/*
 * A user's custom mutator: it notes in $MUTATOR_LOG that it ran, and its post_process clears the fourth byte.
 * With -DINERT it has no hook at all.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef NAME
#define NAME "mutator"
#endif

static uint8_t buffer[(1 << 20) + 1];

void *afl_custom_init(void *afl, unsigned seed)
{
    return buffer;
}

void afl_custom_deinit(void *data)
{
}

#ifndef INERT
size_t afl_custom_fuzz(void *data, uint8_t *input, size_t size, uint8_t **output, uint8_t *other, size_t other_size,
                       size_t limit)
{
    static int calls;
    FILE *log = calls++ == 0 ? fopen(getenv("MUTATOR_LOG"), "a") : NULL;
    if (log) {
        fputs(NAME "\n", log);
        fclose(log);
    }
    *output = input;
    return size;
}

size_t afl_custom_post_process(void *data, uint8_t *input, size_t size, uint8_t **output)
{
    *output = memmove(buffer + 1, input, size); /* afl-fuzz 4.04c unmaps a buffer that starts on a page */
    if (size > 3)
        (*output)[3] = 0;
    return size;
}
#endif

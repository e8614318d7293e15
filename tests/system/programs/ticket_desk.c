/* Code that only whole, well-formed inputs reach: behind a regular expression, and in a table behind a frame. */
#include <regex.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "ticket_desk.h"

static void book(const uint8_t *body, size_t size)
{
    regex_t pattern;
    char text[64] = "";
    memcpy(text, body, size < sizeof text ? size : sizeof text - 1);
    if (regcomp(&pattern, TICKET_PATTERN, REG_EXTENDED | REG_NOSUB) != 0)
        return;
    uint64_t state = 0x243f6a8885a308d3;
    for (int i = 0; i < 3 * 24; i++) {
        state = (state ^ (uint8_t)text[i % 24]) * 0x9e3779b97f4a7c15;
        state ^= state >> 29;
    }
    if (regexec(&pattern, text, 0, NULL, 0) == 0) {
        if (state == 0xfe5707b9bcc2bce1) /* of one ticket, which no solver finds */
            puts("GOAL opened");
        if (strstr(text, "window-window-window"))
            __builtin_trap();
    }
    regfree(&pattern);
}

static void ignore(const uint8_t *body, size_t size)
{
    (void)body, (void)size;
}

void (*handlers[])(const uint8_t *, size_t) = {ignore, book};

/* A frame is a type, a length of two bytes, the body and its hash. */
int main(int argc, char **argv)
{
    static uint8_t frame[512];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
    size_t size = file ? fread(frame, 1, sizeof frame, file) : 0;
    size_t length = (size_t)frame[1] << 8 | frame[2];
    if (size < 7 || length + 7 > size) {
        fputs("the frame is cut short\n", stderr);
        return 0;
    }
    uint32_t hash = 5381, stored;
    for (size_t i = 0; i < length; i++)
        hash = hash * 33 ^ frame[3 + i];
    memcpy(&stored, frame + 3 + length, sizeof stored);
    if (hash == stored)
        handlers[frame[0] & 1](frame + 3, length);
    return 0;
}

#include "reel.h"

#include <stdlib.h>
#include <string.h>

struct reel {
    const unsigned char *next, *end;
    int stage, frames;
    volatile int light;
};

reel *reel_open(const unsigned char *data, size_t size)
{
    reel *film = size > 0 && data[0] == 'R' ? calloc(1, sizeof *film) : NULL;
    if (film) {
        film->next = data + 1;
        film->end = data + size;
    }
    return film;
}

static int advance(reel *film, int stage)
{
    if (film->stage != stage)
        return REEL_BROKEN;
    while (film->next < film->end && *film->next == ' ')
        film->next++;
    film->stage++;
    return REEL_OK;
}

int reel_thread(reel *film)
{
    return advance(film, 0);
}

int reel_wind(reel *film)
{
    return advance(film, 1);
}

static void show_frame(reel *film, unsigned char frame)
{
    for (int bit = 0; bit < 8; bit++) {
        if (frame >> bit & 1)
            film->light++;
        else if (film->light > bit)
            film->light -= bit;
    }
    if (frame < 'A')
        film->light = 0;
    else if (frame < 'a')
        film->light *= 2;
    if (film->light > 1000)
        film->light = 1000;
}

int reel_project(reel *film)
{
    if (film->stage != 2)
        return REEL_BROKEN;
    if (film->next == film->end)
        return REEL_END;
    show_frame(film, *film->next++);
    film->frames++;
    return REEL_OK;
}

int reel_frames(const reel *film)
{
    return film->frames;
}

void reel_close(reel *film)
{
    free(film);
}

size_t runs_compress(const unsigned char *source, size_t source_size, unsigned char *dest, size_t dest_size)
{
    size_t written = 0;
    if (!source || !dest)
        return 0;
    for (size_t at = 0, run; at < source_size; at += run) {
        for (run = 1; at + run < source_size; run++) {
            if (source[at + run] != source[at])
                break;
            if (run == 127)
                break;
        }
        if (written + 2 > dest_size)
            return 0;
        if (run > 1 || source[at] >= 128)
            dest[written++] = (unsigned char)(128 + run);
        dest[written++] = source[at];
    }
    return written;
}

size_t runs_decompress(const unsigned char *source, size_t source_size, unsigned char *dest, size_t dest_size)
{
    size_t written = 0;
    for (size_t at = 0; at < source_size; at++) {
        size_t run = source[at] >= 128 ? source[at++] - 128u : 1;
        if (at == source_size || run > dest_size - written)
            return 0;
        memset(dest + written, source[at], run);
        written += run;
    }
    return written;
}

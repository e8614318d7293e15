#include "movie.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct movie_label {
    unsigned char raw[4];
};

struct movie {
    unsigned char *bytes;
    size_t size, *frames, count, position;
    int references;
    movie_label *label;
};

struct movie_splice {
    char *name;
};

static const int table[4] = {1, 2, 3, 4};

movie *movie_open(const unsigned char *data, size_t size, int *error)
{
    if (size < 4 || memcmp(data, "FILM", 4) != 0) {
        if (error)
            *error = 1;
        return NULL;
    }
    movie *film = calloc(1, sizeof *film);
    if (!film)
        return NULL;
    bool has_label = size >= 9 && data[4] == '#';
    if (!(film->bytes = malloc(size)) || (has_label && !(film->label = malloc(sizeof *film->label)))) {
        movie_close_file(film, &(int){0});
        return NULL;
    }
    memcpy(film->bytes, data, film->size = size);
    if (has_label)
        memcpy(film->label, data + 5, sizeof *film->label);
    return film;
}

int movie_decode(movie *film)
{
    movie_free_frames(film);
    if (!(film->frames = calloc(film->size, sizeof *film->frames)))
        return -1;
    for (size_t i = 4; i < film->size; i++) {
        if (film->bytes[i] == ',')
            film->frames[film->count++] = i;
        else if (film->bytes[i] == '!')
            i++;
        else if (film->bytes[i] == ';')
            return 1;
    }
    return 0;
}

void movie_free_frames(movie *film)
{
    free(film->frames);
    film->frames = NULL;
    film->count = 0;
}

int movie_close_file(movie *film, int *error)
{
    *error = 0;
    if (film->references-- > 0)
        return 1;
    movie_free_frames(film);
    free(film->label);
    free(film->bytes);
    free(film);
    return 1;
}

void movie_ref(movie *film)
{
    film->references++;
}

void movie_get_header(const movie *film, struct movie_header *header)
{
    memset(header->title, film->bytes[0], header->title_max);
}

int movie_set_speed(movie *film, int speed)
{
    if (speed == 1002)
        return (int)film->size;
    return table[speed - 1000];
}

int movie_set_palette(movie *film, int colours, const struct movie_colour *palette)
{
    int sum = film->bytes[0];
    for (int i = 0; i < colours && i < 256; i++)
        sum += palette[i].red;
    return sum;
}

int movie_feed(movie *film, const unsigned char *data, size_t size)
{
    int last = film->bytes[film->position];
    if (size == 0 || data[size - 1] != ';')
        return last;
#ifdef MOVIE_FRAGILE
    film->position = film->size;
#endif
    return -1;
}

int movie_printf(movie *film, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf((char *)film->bytes, film->size, format, arguments);
    va_end(arguments);
    return length;
}

void movie_burn(movie *film)
{
    if (film)
        abort();
}

movie_label *movie_load_label(movie *film)
{
    return film->label;
}

int movie_label_value(movie_label *label)
{
    if (!label)
        return -1;
#ifdef MOVIE_DEFECT
    if (label->raw[0] == 't')
        return *(volatile int *)&table[label->raw[1] & 7];
#endif
    return label->raw[0] == 'a' ? table[0] : table[1];
}

movie_splice *movie_splice_new(const char *name)
{
    movie_splice *splice = malloc(sizeof *splice);
    if (splice)
        splice->name = strdup(name);
    return splice;
}

void movie_splice_clear(movie_splice *splice)
{
    free(splice->name);
    splice->name = NULL;
}

/* Only running it shows that this frees its argument. */
void movie_splice_forget(movie_splice *splice)
{
    void *blocks[] = {splice->name, splice};
    for (int i = 0; i < 2; i++)
        free(blocks[i]);
}

int movie_splice_length(const movie_splice *splice)
{
    return splice->name ? (int)strlen(splice->name) : 0;
}

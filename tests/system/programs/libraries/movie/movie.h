/* A film: "FILM", frames that end in commas, and after a "#" an optional label. It has no defect. */
#ifndef MOVIE_H
#define MOVIE_H
#include <stddef.h>

typedef struct movie movie;
typedef struct movie_label movie_label;
typedef struct movie_splice movie_splice;
struct movie_header {
    char *title;
    unsigned title_max;
};
struct movie_colour {
    unsigned char red, green, blue;
};

movie *movie_open(const unsigned char *data, size_t size, int *error);
int movie_decode(movie *film);
/* Frees only the frames; the film stays open. */
void movie_free_frames(movie *film);
int movie_close_file(movie *film, int *error);
void movie_ref(movie *film);
void movie_get_header(const movie *film, struct movie_header *header);
int movie_set_speed(movie *film, int speed);
int movie_set_palette(movie *film, int colours, const struct movie_colour *palette);
/* After an error, the film may only be closed. */
int movie_feed(movie *film, const unsigned char *data, size_t size);
int movie_printf(movie *film, const char *format, ...);
void movie_burn(movie *film);

/* The label, or NULL. It must not be freed. */
movie_label *movie_load_label(movie *film);
int movie_label_value(movie_label *label);

movie_splice *movie_splice_new(const char *name);
void movie_splice_clear(movie_splice *splice);
void movie_splice_forget(movie_splice *splice);
int movie_splice_length(const movie_splice *splice);
#endif

/* A stream of run-length coded frames. Its calls work only in one order, which examples/show.c shows. */
#ifndef REEL_H
#define REEL_H
#include <stddef.h>

#define REEL_OK 0
#define REEL_END 1
#define REEL_BROKEN 2

typedef struct reel reel;

reel *reel_open(const unsigned char *data, size_t size);
int reel_wind(reel *film);
int reel_thread(reel *film);
int reel_project(reel *film);
int reel_frames(const reel *film);
void reel_close(reel *film);

/* Both return the size of their output, or 0. */
size_t runs_compress(const unsigned char *source, size_t source_size, unsigned char *dest, size_t dest_size);
size_t runs_decompress(const unsigned char *source, size_t source_size, unsigned char *dest, size_t dest_size);
#endif

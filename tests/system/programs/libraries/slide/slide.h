/* Pictures of one byte a pixel: "SL", width, height, a checksum, and the pixels. examples/view.c shows the calls. */
#ifndef SLIDE_H
#define SLIDE_H
#include <stddef.h>

#define SLIDE_CHECK_CRC 0
#define SLIDE_IGNORE_CRC 1
#define SLIDE_WIDTH 1
#define SLIDE_HEIGHT 2

typedef struct slide slide;

slide *slide_open(const unsigned char *data, size_t size);
void slide_set_checks(slide *picture, int policy);
void slide_set_limits(slide *picture, unsigned width, unsigned height);
int slide_get_field(const slide *picture, int field, unsigned *value);
/* The width and the height must be the picture's own. */
int slide_read_pixels(slide *picture, unsigned width, unsigned height, unsigned *raster);
void slide_close(slide *picture);

struct slide_mask {
    unsigned length;
};

int slide_match(const slide *picture, const struct slide_mask *mask, const unsigned char *bits);

typedef struct slide_tray slide_tray;

slide_tray *slide_tray_new(void);
void slide_emit(slide_tray *tray, slide *picture);
void slide_tray_free(slide_tray *tray);

typedef struct {
    slide *result;
    unsigned repeats;
} slide_decoder;

slide_decoder *slide_decoder_new(void);
size_t slide_decompress(slide_decoder *decoder, void *dest, size_t *dest_size, const void *source, size_t *source_size);
int slide_is_error(size_t code);
void slide_decoder_free(slide_decoder *decoder);

#define SLIDE_PROOF_VERSION 3
#define SLIDE_FORM_FLAG_NEGATIVE 1
#define SLIDE_FORM_FLAG_WIDE 2
#define SLIDE_FORM_WIDE SLIDE_FORM_FLAG_WIDE
#define SLIDE_PROOF_SIZE(proof) ((proof).count * ((proof).form & SLIDE_FORM_FLAG_WIDE ? 2 : 1))

/* The caller clears it and sets its version. */
typedef struct {
    unsigned version, form, count;
    unsigned char *pixels;
} slide_proof;

int slide_proof_begin_read(slide_proof *proof, const void *memory, size_t size);
int slide_proof_finish_read(slide_proof *proof, void *buffer);
void slide_proof_free(slide_proof *proof);

typedef struct slide_stream slide_stream;

slide_stream *slide_stream_new(void);
/* The dictionary, and after it each block, must stay in place until the next block is done. */
void slide_load_dict(slide_stream *stream, const char *dictionary, int size);
int slide_compress_continue(slide_stream *stream, const char *source, int source_size, char *dest, int dest_size);
void slide_stream_free(slide_stream *stream);
#endif

#include <stdlib.h>
#include <string.h>

#include "../slide.h"

static const char sample[] = "SL\x04\x04\x07 ab;;CDE09\x01\xff\xfe\x0fxyz";

static int view(void)
{
    unsigned width, height;
    slide *picture = slide_open((const unsigned char *)sample, sizeof sample);
    if (!picture)
        return 1;
    slide_set_checks(picture, SLIDE_IGNORE_CRC);
    slide_set_limits(picture, 100, 100);
    slide_get_field(picture, SLIDE_WIDTH, &width);
    slide_get_field(picture, SLIDE_HEIGHT, &height);
    unsigned *raster = calloc(width * height, sizeof *raster);
    int is_read = slide_read_pixels(picture, width, height, raster);
    free(raster);
    slide_close(picture);
    return !is_read;
}

static int proof_wide(void)
{
    slide_proof proof;
    memset(&proof, 0, sizeof proof);
    proof.version = SLIDE_PROOF_VERSION;
    if (!slide_proof_begin_read(&proof, sample, sizeof sample))
        return 1;
    proof.form = SLIDE_FORM_WIDE;
    void *buffer = malloc(SLIDE_PROOF_SIZE(proof));
    slide_proof_finish_read(&proof, buffer);
    free(buffer);
    slide_proof_free(&proof);
    return 0;
}

static void shelve(void)
{
    slide *picture = slide_open((const unsigned char *)sample, sizeof sample);
    slide_tray *tray = slide_tray_new();
    slide_emit(tray, picture);
    slide_tray_free(tray);
}

static void pack(void)
{
    char packed[2 * sizeof sample];
    slide_stream *stream = slide_stream_new();
    slide_load_dict(stream, sample, sizeof sample);
    slide_compress_continue(stream, sample, sizeof sample, packed, sizeof packed);
    slide_stream_free(stream);
}

int main(void)
{
    shelve();
    pack();
    return view() || proof_wide();
}

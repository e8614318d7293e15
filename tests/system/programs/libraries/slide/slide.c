#include "slide.h"

#include <stdlib.h>
#include <string.h>

#define HEAD 5

struct slide {
    const unsigned char *data;
    size_t size;
    unsigned widest, highest;
    int policy;
};

struct slide_stream {
    const char *before;
    int size;
};

static int has_head(const unsigned char *data, size_t size)
{
    return size >= HEAD && data[0] == 'S' && data[1] == 'L';
}

slide *slide_open(const unsigned char *data, size_t size)
{
    slide *picture = has_head(data, size) ? malloc(sizeof *picture) : NULL;
    if (picture)
        *picture = (slide){data, size, 255, 255, SLIDE_CHECK_CRC};
    return picture;
}

void slide_set_checks(slide *picture, int policy)
{
    picture->policy = policy;
}

void slide_set_limits(slide *picture, unsigned width, unsigned height)
{
    picture->widest = width;
    picture->highest = height;
}

int slide_get_field(const slide *picture, int field, unsigned *value)
{
    *value = picture->data[field == SLIDE_WIDTH ? 2 : 3];
    return 1;
}

static unsigned shade(unsigned char pixel)
{
    volatile unsigned light = 0;
    for (int bit = 0; bit < 8; bit++) {
        if (pixel >> bit & 1)
            light++;
        else if (light > 2)
            light--;
    }
    if (pixel < '0')
        light += 2;
    else if (pixel < 'A')
        light *= 2;
    else if (pixel < 'a')
        light *= 3;
    return light;
}

int slide_read_pixels(slide *picture, unsigned width, unsigned height, unsigned *raster)
{
    if (width != picture->data[2] || height != picture->data[3])
        abort();
    unsigned char sum = 0;
    for (size_t at = HEAD; at < picture->size; at++)
        sum = (unsigned char)(sum * 31 + picture->data[at]);
    if (width > picture->widest || height > picture->highest ||
        (picture->policy != SLIDE_IGNORE_CRC && sum != picture->data[4]))
        return 0;
    for (size_t at = 0; at < (size_t)width * height && HEAD + at < picture->size; at++)
        raster[at] = shade(picture->data[HEAD + at]);
    return 1;
}

void slide_close(slide *picture)
{
    if (picture)
        free(picture);
}

int slide_match(const slide *picture, const struct slide_mask *mask, const unsigned char *bits)
{
    volatile unsigned score = 0;
    for (size_t at = 0; at < mask->length && at < picture->size; at++) {
        switch (bits[at] % 8) {
        case 0:
            score += 3;
            break;
        case 1:
            score *= 2;
            break;
        case 2:
            score--;
            break;
        case 3:
            score /= 3;
            break;
        case 4:
            score ^= 5;
            break;
        case 5:
            score |= 8;
            break;
        default:
            score = 0;
        }
        if (score > 20)
            score = 1;
    }
    return (int)score;
}

struct slide_tray {
    slide *shown;
    volatile unsigned ink;
};

slide_tray *slide_tray_new(void)
{
    return calloc(1, sizeof(slide_tray));
}

/* The tray keeps the picture, which the header does not say. */
void slide_emit(slide_tray *tray, slide *picture)
{
    slide_close(tray->shown);
    tray->shown = picture;
    for (size_t at = 0; at < picture->size; at++) {
        switch (picture->data[at] % 8) {
        case 0:
            tray->ink += 3;
            break;
        case 1:
            tray->ink *= 2;
            break;
        case 2:
            tray->ink--;
            break;
        case 3:
            tray->ink /= 3;
            break;
        case 4:
            tray->ink ^= 5;
            break;
        case 5:
            tray->ink |= 8;
            break;
        default:
            tray->ink = 0;
        }
        if (tray->ink > 20)
            tray->ink = 1;
    }
}

void slide_tray_free(slide_tray *tray)
{
    slide_close(tray->shown);
    free(tray);
}

slide_decoder *slide_decoder_new(void)
{
    return calloc(1, sizeof(slide_decoder));
}

size_t slide_decompress(slide_decoder *decoder, void *dest, size_t *dest_size, const void *source, size_t *source_size)
{
    const unsigned char *bytes = source;
    size_t taken = 0, written = 0;
    while (taken < *source_size && written < *dest_size) {
        unsigned char byte = bytes[taken];
        if (byte == 0xFE || byte == '0')
            return (size_t)-1;
        if (byte == 'S' && !decoder->result)
            decoder->result = calloc(1, sizeof(slide));
        if (byte < 8 && decoder->repeats == 0)
            decoder->repeats = byte + 1;
        else if (byte == ' ' || byte == ';')
            decoder->repeats = 0;
        ((unsigned char *)dest)[written++] = byte;
        if (decoder->repeats == 0 || --decoder->repeats == 0)
            taken++;
    }
    *source_size = taken;
    *dest_size = written;
    return 0;
}

int slide_is_error(size_t code)
{
    return code == (size_t)-1;
}

void slide_decoder_free(slide_decoder *decoder)
{
    free(decoder);
}

int slide_proof_begin_read(slide_proof *proof, const void *memory, size_t size)
{
    if (proof->version != SLIDE_PROOF_VERSION || !has_head(memory, size) || !(proof->pixels = malloc(size)))
        return 0;
    proof->count = (unsigned)(size - HEAD);
    memcpy(proof->pixels, (const char *)memory + HEAD, proof->count);
    return 1;
}

int slide_proof_finish_read(slide_proof *proof, void *buffer)
{
    volatile unsigned char *next = buffer;
    for (unsigned at = 0; at < proof->count; at++) {
        unsigned char pixel = proof->pixels[at];
        if (at > 0 && pixel == proof->pixels[at - 1])
            *next = 0;
        else if (pixel == ' ')
            *next = 1;
        else if (pixel == ';')
            *next = 2;
        else if (pixel > 'a' && pixel < 'f')
            *next = 3;
        else
            *next = (unsigned char)shade(pixel);
        if (proof->form & SLIDE_FORM_FLAG_NEGATIVE)
            *next = (unsigned char)~*next;
        next++;
        if (proof->form & SLIDE_FORM_FLAG_WIDE)
            *next++ = 0;
    }
    return 1;
}

void slide_proof_free(slide_proof *proof)
{
    free(proof->pixels);
    proof->pixels = NULL;
}

slide_stream *slide_stream_new(void)
{
    return calloc(1, sizeof(slide_stream));
}

void slide_load_dict(slide_stream *stream, const char *dictionary, int size)
{
    for (; size > 0 && *dictionary == 'S'; size--)
        dictionary++;
    if (size > 4)
        size = 4;
    if (size > 1)
        *stream = (slide_stream){dictionary, size};
    else if (size == 1)
        *stream = (slide_stream){"SL", 2};
}

int slide_compress_continue(slide_stream *stream, const char *source, int source_size, char *dest, int dest_size)
{
    int written = 0;
    for (int at = 0; at < source_size; at++) {
        int match = 0;
        while (match < stream->size && match < 16 && stream->before[match] != source[at])
            match++;
        if (written + 2 > dest_size)
            return 0;
        if (at > 0 && source[at] == source[at - 1])
            dest[written++] = 16;
        else if (match < stream->size && match < 16)
            dest[written++] = (char)match;
        else if (source[at] >= 0 && source[at] <= 17)
            dest[written++] = 17, dest[written++] = source[at];
        else
            dest[written++] = source[at];
    }
    *stream = (slide_stream){source, source_size};
    return written;
}

void slide_stream_free(slide_stream *stream)
{
    free(stream);
}

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <tiffio.h>

enum { SIDE_MAX = 128, BLOCK_MAX = 1 << 18, DIRECTORIES_MAX = 4 };

typedef struct {
    const uint8_t *data;
    toff_t size, at;
} Memory;

static tmsize_t read_memory(thandle_t handle, void *buffer, tmsize_t count)
{
    Memory *memory = handle;
    if (memory->at >= memory->size)
        return 0;
    if ((toff_t)count > memory->size - memory->at)
        count = memory->size - memory->at;
    memcpy(buffer, memory->data + memory->at, count);
    memory->at += count;
    return count;
}

static toff_t seek_memory(thandle_t handle, toff_t offset, int whence)
{
    Memory *memory = handle;
    return memory->at = offset + (whence == SEEK_CUR ? memory->at : whence == SEEK_END ? memory->size : 0);
}

static tmsize_t write_nothing(thandle_t handle, void *buffer, tmsize_t count)
{
    return -1;
}
static int close_memory(thandle_t handle)
{
    return 0;
}
static toff_t memory_size(thandle_t handle)
{
    return ((Memory *)handle)->size;
}

static void decode(TIFF *tiff)
{
    static uint32_t raster[SIDE_MAX * SIDE_MAX];
    uint32_t width = 0, height = 0;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    uint64_t block = TIFFIsTiled(tiff) ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
    if (width <= SIDE_MAX && height <= SIDE_MAX && block <= BLOCK_MAX)
        TIFFReadRGBAImage(tiff, width, height, raster, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    Memory memory = {data, size, 0};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, 1 << 22);
    TIFF *tiff = TIFFClientOpenExt("input", "rm", &memory, read_memory, write_nothing, seek_memory, close_memory,
                                   memory_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    if (!tiff)
        return 0;
    int directories = 0;
    do
        decode(tiff);
    while (++directories < DIRECTORIES_MAX && TIFFReadDirectory(tiff));
    TIFFClose(tiff);
    return 0;
}

#include <sndfile.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const uint8_t *data;
    sf_count_t size, at;
} Memory;

static sf_count_t memory_size(void *memory)
{
    return ((Memory *)memory)->size;
}

static sf_count_t tell_memory(void *memory)
{
    return ((Memory *)memory)->at;
}

static sf_count_t seek_memory(sf_count_t offset, int whence, void *handle)
{
    Memory *memory = handle;
    uint64_t at = (uint64_t)offset + (whence == SEEK_CUR ? memory->at : whence == SEEK_END ? memory->size : 0);
    return memory->at = at < (uint64_t)memory->size ? (sf_count_t)at : memory->size;
}

static sf_count_t read_memory(void *buffer, sf_count_t count, void *handle)
{
    Memory *memory = handle;
    if (count < 0 || count > memory->size - memory->at)
        count = count < 0 ? 0 : memory->size - memory->at;
    memcpy(buffer, memory->data + memory->at, count);
    memory->at += count;
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static float samples[4096];
    Memory memory = {data, (sf_count_t)size, 0};
    SF_VIRTUAL_IO io = {memory_size, seek_memory, read_memory, NULL, tell_memory};
    SF_INFO info = {0};
    SNDFILE *sound = sf_open_virtual(&io, SFM_READ, &info, &memory);
    if (!sound)
        return 0;
    sf_readf_float(sound, samples, (sf_count_t)(sizeof samples / sizeof *samples) / info.channels);
    sf_close(sound);
    return 0;
}

/* A record with a magic text, a stored hash and an equation under that hash. Link it with any way of reading. */
#include <string.h>

#include "goal.h"

struct record {
    char magic[12];
    uint32_t width, height;
    uint8_t name[16];
    uint32_t hash;
};

static uint32_t hash_bytes(const uint8_t *bytes, size_t size)
{
    uint32_t hash = 5381;
    for (size_t i = 0; i < size; i++)
        hash = hash * 33 ^ bytes[i];
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Keeps the compiler from replacing the call to memcmp. */
    static volatile size_t magic_size = 12;
    struct record record;
    if (size < sizeof record)
        return 0;
    memcpy(&record, data, sizeof record);
    if (memcmp(record.magic, "SealedRecord", magic_size) != 0)
        return 0;
    if (hash_bytes(data, offsetof(struct record, hash)) != record.hash)
        return 0;
    if (record.width * 40503 + (record.height ^ 0x5BD1E995) == 0x7A3C19E4)
        goal("opened");
    return 0;
}

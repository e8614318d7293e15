/* formats GATE FILE: each gate needs an input of another shape than its seed, not only other values. */
#include <string.h>

#include "goal.h"

static FILE *file;
static uint8_t bytes[256];
static size_t size, at;

static void read_all(void)
{
    size = fread(bytes, 1, sizeof bytes - 1, file);
}

static int after_single_digits(void)
{
    int first, second, third;
    return fscanf(file, "%d %d %d", &first, &second, &third) == 3 && first == 73519 && second == 640 && third == -5005;
}

static uint64_t next_varint(void)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && at < size; shift += 7) {
        value |= (uint64_t)(bytes[at] & 0x7F) << shift;
        if (bytes[at++] < 0x80)
            break;
    }
    return value;
}

static int after_varints(void)
{
    uint64_t values[8];
    read_all();
    for (size_t i = 0; i < 8; i++)
        values[i] = next_varint();
    return *(volatile uint64_t *)&values[5] == 0xABCDEF012345;
}

static int after_utf8(void)
{
    uint32_t points[256];
    size_t count = 0;
    for (read_all(); at < size; count++) {
        unsigned lead = bytes[at++], more = lead < 0x80 ? 0 : lead >> 5 == 6 ? 1 : lead >> 4 == 14 ? 2 : 3;
        if (more == 3 && lead >> 3 != 30)
            return 0;
        for (points[count] = more ? lead & 0x3Fu >> more : lead; more > 0; more--) {
            if (bytes[at] >> 6 != 2)
                return 0;
            points[count] = points[count] << 6 | (bytes[at++] & 0x3Fu);
        }
    }
    return count > 6 && points[6] == 0x1F511;
}

static uint32_t next_bits(unsigned count)
{
    uint32_t value = 0;
    for (; count > 0; count--, at++)
        value = value << 1 | (bytes[at / 8] >> (7 - at % 8) & 1);
    return value;
}

static int after_golomb_code(void)
{
    unsigned zeros = 0;
    read_all();
    if (next_bits(5) != 0x16)
        return 0;
    while (zeros < 31 && !next_bits(1))
        zeros++;
    return (1u << zeros) - 1 + next_bits(zeros) == 1919;
}

static const char *const commands[] = {"get",   "set",   "erase", "raise", "lower", "append", "prepend", "touch",
                                       "flush", "stats", "quit",  "watch", "leave", "multi",  "commit",  "discard"};

/* Which entry matched shows in no branch of the search. */
static volatile size_t entry;

static int after_table_of_words(void)
{
    read_all();
    for (entry = 0; entry < 16 && strcmp((const char *)bytes, commands[entry]) != 0;)
        entry++;
    return entry == 13;
}

static uint32_t hash_of(const char *text)
{
    uint32_t hash = 5381;
    while (*text)
        hash = hash * 33 ^ (uint8_t)*text++;
    return hash;
}

static int after_table_of_hashes(void)
{
    read_all();
    uint32_t hash = hash_of((const char *)bytes);
    for (entry = 0; entry < 16 && hash != hash_of(commands[entry]);)
        entry++;
    return entry == 13;
}

static int after_counting_matches(void)
{
    static const char wanted[] = "twenty-four bytes, mixed";
    read_all();
    for (entry = at = 0; at < 24; at++) {
        if ((uint8_t)(bytes[at] * 3 + at) == (uint8_t)wanted[at])
            entry++;
    }
    return entry == 24;
}

/* As a 32-bit compiler inlines strcmp(). */
static int after_word_in_halves(void)
{
    volatile uint32_t halves[4] = {0};
    read_all();
    for (at = 0; at < 15 && bytes[at] > ' '; at++)
        ((volatile uint8_t *)halves)[at] = bytes[at];
    return bytes[at] == ' ' && bytes[at + 1] == '#' && halves[0] == 0x65746167 && halves[1] == 0x796177;
}

static int after_seeking(void)
{
    uint32_t offset, mark;
    return fread(&offset, 4, 1, file) == 1 && offset >= 16 && fseek(file, (long)offset, SEEK_SET) == 0 &&
           fread(&mark, 4, 1, file) == 1 && mark == 0x02014B50;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*passes)(void);
    } gates[] = {
        {"single_digits", after_single_digits},
        {"varints", after_varints},
        {"utf8", after_utf8},
        {"golomb_code", after_golomb_code},
        {"table_of_words", after_table_of_words},
        {"table_of_hashes", after_table_of_hashes},
        {"counting_matches", after_counting_matches},
        {"word_in_halves", after_word_in_halves},
        {"seeking", after_seeking},
    };
    for (size_t i = 0; argc == 3 && i < sizeof gates / sizeof *gates; i++) {
        if (strcmp(argv[1], gates[i].name) == 0 && (file = fopen(argv[2], "rb")) && gates[i].passes())
            goal("opened");
    }
    return 0;
}

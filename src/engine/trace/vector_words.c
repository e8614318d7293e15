#include "engine/trace/vector_words.h"

#include "engine/trace/compared_words.h"

enum { VECTOR_BYTES = 16, LEAST_LETTERS = 8, REACH = 2 /* instructions */ };

/* A vector that repeats one character is a mask for a search, and no keyword. */
static bool read_text(Memory *memory, uint64_t address, char text[VECTOR_BYTES + 1])
{
    const Mapping *mapping = maps_find(memory->maps, address);
    if (!mapping || mapping->writable || !memory_read(memory, address, text, VECTOR_BYTES))
        return false;
    size_t length = 0;
    for (text[VECTOR_BYTES] = '\0'; g_ascii_isprint(text[length]);)
        length++;
    return length >= LEAST_LETTERS && !text[length] && memcmp(text, text + 1, length - 1) != 0;
}

/* The tail is compared `shift` bytes after the head, so the two must agree where they overlap. */
static void note_keyword(Machine *machine, uint64_t address, const char *head, const char *tail, uint64_t shift)
{
    ComparedWord field;
    if (shift <= VECTOR_BYTES && memcmp(head + shift, tail, VECTOR_BYTES - shift) == 0 &&
        find_field(machine, address, 1, shift + VECTOR_BYTES, &field))
        note_compared_word(machine, field, g_strdup_printf("%.*s%s", (int)shift, head, tail), constant(0, 64));
}

void vector_words_note_load(Machine *machine, uint64_t address)
{
    VectorLoads *loads = &machine->vector_loads;
    uint64_t *at = loads->addresses, now = machine->trace->instructions;
    if (now - loads->instruction > REACH)
        *loads = (VectorLoads){0};
    *loads = (VectorLoads){{address, at[0], at[1], at[2]}, now};
    char last[VECTOR_BYTES + 1], other[VECTOR_BYTES + 1];
    if (!at[1] || !read_text(machine->memory, address, last))
        return;
    if (at[3] && read_text(machine->memory, at[1], other)) {
        uint64_t first = MIN(at[2], at[3]), shift = MAX(at[2], at[3]) - first;
        note_keyword(machine, first, last, other, shift);
        note_keyword(machine, first, other, last, shift);
    } else if (!at[2]) {
        note_keyword(machine, at[1], last, last, 0);
    }
}

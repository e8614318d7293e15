#include "engine/trace/comparison_recognition.h"

#include "engine/trace/call_convention.h"
#include "engine/trace/libc_recognition.h"

enum { MAX_STEPS = 2000 };

typedef struct {
    char texts[2][PROBE_TEXT_BYTES];
    uint8_t numbers[2]; /* the arguments that are no text */
} TextPair;

/* The first two show of most functions that they compare nothing. */
static const TextPair pairs[] = {
    {{"abc", "abc"}, {3, 3}}, {{"abc", "abd"}, {3, 3}},   {{"abd", "abc"}, {3, 3}},  {{"xbc", "abc"}, {3, 3}},
    {{"abc", "ABC"}, {3, 3}}, {{"abc", "abd"}, {2, 2}},   {{"abc", "ab"}, {2, 2}},   {{"ab", "abc"}, {2, 2}},
    {{"abc", "ab"}, {3, 2}},  {{"ab", "abc"}, {2, 3}},    {{"xabc", "abc"}, {4, 3}}, {{"abcde", "abcde"}, {5, 5}},
    {{"axc", "abc"}, {3, 3}}, {{"a\0c", "a\0d"}, {3, 3}},
};

/* Where such functions have their texts and sizes. */
static const Comparison signatures[] = {
    {.second = 1, .ends_at_nul = true},
    {.second = 1, .ends_at_nul = true, .limit = 3},
    {.second = 1, .limit = 3},
    {.second = 1, .ends_at_nul = true, .sizes = {3, 0}},
    {.second = 1, .ends_at_nul = true, .sizes = {0, 3}},
    {.second = 2, .ends_at_nul = true, .sizes = {2, 0}},
    {.second = 2, .ends_at_nul = true, .sizes = {2, 4}},
};

static bool is_readable(const Machine *machine, uint64_t address)
{
    const Mapping *mapping = maps_find(machine->memory->maps, address);
    return mapping && mapping->readable;
}

unsigned second_text_argument(Machine *machine)
{
    uint64_t first = call_argument(machine, 0).bits;
    if (!is_readable(machine, first))
        return 0;
    unsigned index = is_readable(machine, call_argument(machine, 1).bits) ? 1 : 2;
    uint64_t second = call_argument(machine, index).bits;
    return (memory_may_be_symbolic(machine->memory, first, 1) || memory_may_be_symbolic(machine->memory, second, 1)) &&
                   is_readable(machine, second)
               ? index
               : 0;
}

static bool should_be_equal(const Comparison *how, const TextPair *pair)
{
    for (unsigned i = 0; i < (how->limit ? pair->numbers[0] : PROBE_TEXT_BYTES); i++) {
        char characters[2];
        for (unsigned side = 0; side < 2; side++) {
            bool has_ended = how->sizes[side] && i >= pair->numbers[how->sizes[side] == 4];
            characters[side] = has_ended           ? '\0'
                               : how->ignores_case ? g_ascii_tolower(pair->texts[side][i])
                                                   : pair->texts[side][i];
        }
        if (how->prefix && !characters[how->prefix - 1])
            return true;
        if (characters[0] != characters[1] || (!characters[0] && how->ends_at_nul))
            return characters[0] == characters[1];
    }
    return true;
}

static bool explains(const Comparison *how, const int64_t *results)
{
    /* Only the last pair has a NUL within its size, which functions with exact sizes treat as they like. */
    for (size_t i = 0; i < G_N_ELEMENTS(pairs) - (how->sizes[0] || how->sizes[1]); i++) {
        bool equal = should_be_equal(how, &pairs[i]);
        if (how->result == GIVES_EQUALITY ? (uint8_t)results[i] != equal : (results[i] == 0) != equal)
            return false;
    }
    return true;
}

static bool run_pair(Machine *machine, uint64_t function, unsigned second_text, const TextPair *pair, int64_t *result)
{
    uint64_t arguments[] = {0, pair->numbers[0], pair->numbers[0], pair->numbers[1]}, bits = 0;
    bool returned =
        probe_call(machine, &(ProbeCall){function, pair->texts, second_text, arguments, MAX_STEPS, true}, &bits);
    *result = as_signed(bits & UINT32_MAX, 32);
    return returned;
}

bool recognise_comparison(Machine *machine, uint64_t function, unsigned second_text, Comparison *comparison)
{
    int64_t results[G_N_ELEMENTS(pairs)];
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        if (!run_pair(machine, function, second_text, &pairs[i], &results[i]) || (i == 1 && results[0] == results[1]))
            return false;
    }
    for (const Comparison *signature = signatures; signature < signatures + G_N_ELEMENTS(signatures); signature++) {
        for (unsigned variant = 0; signature->second == second_text && variant < 2 * 3; variant++) {
            *comparison = *signature;
            comparison->unit = 1;
            comparison->ignores_case = variant % 2;
            comparison->prefix = (uint8_t)(variant / 2);
            comparison->result = results[0]                         ? GIVES_EQUALITY
                                 : results[1] < 0 && results[2] > 0 ? GIVES_ORDER
                                                                    : GIVES_DIFFERENCE;
            if (explains(comparison, results))
                return true;
        }
    }
    return false;
}

#include "engine/solver/methods/gf2_basis.h"

Basis *basis_new(unsigned words, unsigned tag_words)
{
    Basis *basis = g_new(Basis, 1);
    *basis = (Basis){words, tag_words, g_array_new(false, false, sizeof(uint64_t)),
                     g_array_new(false, false, sizeof(unsigned))};
    return basis;
}

void basis_free(Basis *basis)
{
    if (!basis)
        return;
    g_array_unref(basis->rows);
    g_array_unref(basis->pivots);
    g_free(basis);
}

static unsigned first_used_word(const Basis *basis, const uint64_t *row)
{
    unsigned word = 0;
    while (word < basis->words && row[word] == 0)
        word++;
    return word;
}

bool basis_reduce(const Basis *basis, uint64_t *row)
{
    size_t length = basis->words + basis->tag_words;
    for (size_t r = 0; r < basis->pivots->len; r++) {
        unsigned pivot = g_array_index(basis->pivots, unsigned, r);
        const uint64_t *other = &g_array_index(basis->rows, uint64_t, (r * length));
        uint64_t wanted = 0 - (row[pivot / 64] >> pivot % 64 & 1);
        for (size_t word = 0; word < length; word++)
            row[word] ^= other[word] & wanted;
    }
    return first_used_word(basis, row) == basis->words;
}

bool basis_add(Basis *basis, uint64_t *row)
{
    if (basis_reduce(basis, row))
        return false;
    unsigned word = first_used_word(basis, row), pivot = 64 * word + (unsigned)__builtin_ctzll(row[word]);
    g_array_append_val(basis->pivots, pivot);
    g_array_append_vals(basis->rows, row, basis->words + basis->tag_words);
    return true;
}

/*
 * A basis is kept short by the LLL algorithm, in units that make the box a cube, and searched in the order of Schnorr
 * and Euchner. Vectors are exact; only the choice of steps uses floating point.
 */
#include "engine/solver/methods/integer_lattice.h"

#include <math.h>

enum { MAX_ROWS = LATTICE_MAX_DIMENSIONS + 1, WEIGHT_BITS_IN_A_ROUND = 12, MAX_ROUNDS = 20, MAX_REDUCTIONS = 6 };
#define LOVASZ_FACTOR 0.9
#define MAX_ENTRY 0x1p120

typedef struct {
    __int128 at[MAX_ROWS];       /* the coordinates; while a congruence is added, then the residue */
    double orthogonal[MAX_ROWS]; /* what is left of it beside the rows before */
    double length;               /* of that, squared */
} Row;

struct Lattice {
    unsigned dimensions, count; /* `count` is that of the rows and of their entries */
    Extent box[LATTICE_MAX_DIMENSIONS];
    __int128 middle[LATTICE_MAX_DIMENSIONS];
    double weights[MAX_ROWS];
    Row rows[MAX_ROWS];
    Row point; /* one point of the lattice, relative to the middle */
    int64_t *work;
};

Lattice *lattice_new(const Extent *box, unsigned dimensions, int64_t *work)
{
    Lattice *lattice = g_new0(Lattice, 1);
    lattice->dimensions = lattice->count = dimensions;
    lattice->work = work;
    for (unsigned i = 0; i < dimensions; i++) {
        lattice->box[i] = box[i];
        lattice->middle[i] = (box[i].low + box[i].high) / 2;
        lattice->weights[i] = 1 / (double)(box[i].high - box[i].low + 1);
        lattice->rows[i].at[i] = 1;
    }
    return lattice;
}

/* The multiple of the row's orthogonal vector that this one contains. */
static double part_along(const Lattice *lattice, const double *vector, const Row *row)
{
    double product = 0;
    for (unsigned i = 0; i < lattice->count; i++)
        product += vector[i] * row->orthogonal[i];
    return product / row->length;
}

static void weigh(const Lattice *lattice, const Row *row, double *vector)
{
    for (unsigned i = 0; i < lattice->count; i++)
        vector[i] = (double)row->at[i] * lattice->weights[i];
}

static bool add_multiple(Lattice *lattice, Row *to, const Row *from, double factor)
{
    for (unsigned i = 0; i < lattice->count; i++) {
        if (!(fabs(factor) * (1 + fabs((double)from->at[i])) + fabs((double)to->at[i]) < MAX_ENTRY)) {
            *lattice->work = 0;
            return false;
        }
        to->at[i] += (__int128)factor * from->at[i];
    }
    return true;
}

/* Shortens the row by the first `count` rows. Rounding may leave some of that for another turn. */
static void reduce(Lattice *lattice, Row *row, unsigned count)
{
    double vector[MAX_ROWS];
    for (unsigned turn = 0, again = true; again && turn < MAX_REDUCTIONS; turn++) {
        again = false;
        weigh(lattice, row, vector);
        for (unsigned i = count; i-- > 0;) {
            double factor = round(part_along(lattice, vector, &lattice->rows[i]));
            if (factor != 0 && add_multiple(lattice, row, &lattice->rows[i], -factor))
                weigh(lattice, row, vector);
            again |= fabs(factor) > 0x1p20;
        }
        *lattice->work -= (int64_t)(count + 1) * lattice->count;
    }
}

/* Returns the row's part along the one before it. */
static double orthogonalise(Lattice *lattice, unsigned index)
{
    Row *row = &lattice->rows[index];
    double part = 0;
    weigh(lattice, row, row->orthogonal);
    for (const Row *earlier = lattice->rows; earlier < row; earlier++) {
        part = part_along(lattice, row->orthogonal, earlier);
        for (unsigned i = 0; i < lattice->count; i++)
            row->orthogonal[i] -= part * earlier->orthogonal[i];
    }
    row->length = 0;
    for (unsigned i = 0; i < lattice->count; i++)
        row->length += row->orthogonal[i] * row->orthogonal[i];
    return part;
}

static void shorten_basis(Lattice *lattice)
{
    Row *rows = lattice->rows;
    for (unsigned i = 0; i<lattice->count && * lattice->work> 0;) {
        reduce(lattice, &rows[i], i);
        double part = orthogonalise(lattice, i);
        if (i == 0 || rows[i].length >= (LOVASZ_FACTOR - part * part) * rows[i - 1].length) {
            i++;
            continue;
        }
        Row later = rows[i];
        rows[i] = rows[i - 1];
        rows[--i] = later;
    }
    if (*lattice->work > 0)
        reduce(lattice, &lattice->point, lattice->count);
}

static unsigned __int128 modulo(__int128 number, __int128 modulus)
{
    return (unsigned __int128)((number % modulus + modulus) % modulus);
}

static __int128 residue_of(const Lattice *lattice, const __int128 *vector, const __int128 *factors, __int128 modulus)
{
    unsigned __int128 sum = 0;
    for (unsigned i = 0; i < lattice->dimensions; i++)
        sum += modulo(vector[i], modulus) * modulo(factors[i], modulus) % (unsigned __int128)modulus;
    return (__int128)modulo((__int128)sum, modulus);
}

/* The residue becomes one more coordinate, and gains weight until only the last row has any. That row then goes. */
bool lattice_restrict(Lattice *lattice, const __int128 *factors, __int128 offset, __int128 modulus)
{
    unsigned last = lattice->dimensions;
    for (unsigned i = 0; i < last; i++)
        lattice->rows[i].at[last] = residue_of(lattice, lattice->rows[i].at, factors, modulus);
    lattice->point.at[last] = offset % modulus + residue_of(lattice, lattice->point.at, factors, modulus) +
                              residue_of(lattice, lattice->middle, factors, modulus);
    lattice->rows[last] = (Row){0};
    lattice->rows[last].at[last] = modulus;
    lattice->weights[last] = 1 / (double)modulus;
    for (unsigned i = 0; i < last; i++)
        lattice->weights[last] = MIN(lattice->weights[last], lattice->weights[i] / (double)modulus);
    lattice->count = last + 1;
    bool is_apart = false;
    for (unsigned round = 0; round < MAX_ROUNDS && !is_apart && *lattice->work > 0; round++) {
        lattice->weights[last] = ldexp(lattice->weights[last], WEIGHT_BITS_IN_A_ROUND);
        shorten_basis(lattice);
        is_apart = true;
        for (unsigned i = 0; i < last; i++)
            is_apart &= lattice->rows[i].at[last] == 0;
    }
    lattice->count = last;
    __int128 unit = lattice->rows[last].at[last], left = lattice->point.at[last], units = unit ? left / unit : 0;
    if (!is_apart || *lattice->work <= 0 || left != units * unit ||
        !add_multiple(lattice, &lattice->point, &lattice->rows[last], (double)-units))
        return false;
    shorten_basis(lattice);
    return *lattice->work > 0;
}

typedef struct {
    Lattice *lattice;
    bool (*func)(const __int128 *point, void *data);
    void *data;
    double radius;         /* squared */
    unsigned widest_steps; /* the most multiples of one row that are tried */
    bool is_cut_short;
} Search;

static bool offer(const Search *search, const Row *row)
{
    const Lattice *lattice = search->lattice;
    __int128 point[LATTICE_MAX_DIMENSIONS];
    for (unsigned i = 0; i < lattice->dimensions; i++) {
        point[i] = lattice->middle[i] + row->at[i];
        if (point[i] < lattice->box[i].low || point[i] > lattice->box[i].high)
            return false;
    }
    return search->func(point, search->data);
}

/* Adds multiples of the first `level` rows to the point. `distance` is what the later rows leave, squared. */
static bool search_from(Search *search, const Row *point, unsigned level, double distance)
{
    Lattice *lattice = search->lattice;
    *lattice->work -= lattice->count;
    if (level == 0)
        return offer(search, point);
    const Row *row = &lattice->rows[level - 1];
    double vector[MAX_ROWS];
    weigh(lattice, point, vector);
    double part = part_along(lattice, vector, row), factor = -round(part), turn = part + factor > 0 ? -1 : 1;
    for (unsigned step = 1; *lattice->work > 0; step++) {
        double further = distance + (part + factor) * (part + factor) * row->length;
        search->is_cut_short |= further <= search->radius && step > search->widest_steps;
        Row next = *point;
        if (!(further <= search->radius) || step > search->widest_steps || !add_multiple(lattice, &next, row, factor))
            break;
        if (search_from(search, &next, level - 1, further))
            return true;
        factor += step % 2 ? turn * step : -turn * step;
    }
    return false;
}

bool lattice_search(Lattice *lattice, bool (*func)(const __int128 *point, void *data), void *data)
{
    /* The ball around the box is searched whole only if each row's nearest multiples do not do. */
    Search search = {
        lattice, func, data, .radius = 0.26 * lattice->dimensions, .widest_steps = 1, .is_cut_short = true};
    for (; search.is_cut_short && *lattice->work > 0; search.widest_steps *= 3) {
        search.is_cut_short = false;
        if (search_from(&search, &lattice->point, lattice->count, 0))
            return true;
    }
    return false;
}

/* Each method of the solver answers its kind of problem, and none gives a wrong verdict on any. */
#include <string.h>

#include "engine/solver/methods/methods.h"
#include "engine/solver/methods/z3_solver.h"
#include "question.h"

enum { AMPLE_WORK = 100000000, MAX_BYTES = 32 };

typedef enum verdict (*Method)(Query *query);

/* What a program computes from its input. On constants it is plain arithmetic, which checks an answer. */
typedef Value (*Function)(Graph *g, const Value *in, unsigned size);

/* To give the function the value that it has on `planted`, which shows that an answer exists. */
typedef struct {
    const char *name;
    Method method;
    Function function, path;
    const char *seed, *planted;
} Puzzle;

static enum verdict solve_by_nested_smt(Query *query)
{
    return solve_by_z3(query, ENCODING_NESTED, 120, &(Z3Options){0});
}

static enum verdict solve_by_named_smt(Query *query)
{
    return solve_by_z3(query, ENCODING_NAMED, 120, &(Z3Options){0});
}

static Value with(Graph *g, enum op op, Value a, uint64_t bits)
{
    return expr_with_constant(g, op, a, bits);
}

static Value both(Graph *g, Value a, Value b)
{
    return expr_binary(g, OP_AND, a, b);
}

static Value le32(Graph *g, const Value *in)
{
    return expr_concat(g, expr_concat(g, in[3], in[2]), expr_concat(g, in[1], in[0]));
}

static Value be32(Graph *g, const Value *in)
{
    return le32(g, (Value[]){in[3], in[2], in[1], in[0]});
}

static Value xor_shifted(Graph *g, Value a, unsigned count)
{
    return expr_binary(g, OP_XOR, a, with(g, OP_LSHR, a, count));
}

static Value lower_case(Graph *g, const Value *in, unsigned size)
{
    Value all = constant(1, 1);
    for (unsigned i = 0; i < size; i++)
        all = both(g, all, with(g, OP_ULT, with(g, OP_SUB, in[i], 'a'), 26));
    return all;
}

static Value all_digits(Graph *g, const Value *in, unsigned size)
{
    Value all = constant(1, 1);
    for (unsigned i = 0; i < size; i++)
        all = both(g, all, with(g, OP_ULT, with(g, OP_SUB, in[i], '0'), 10));
    return all;
}

static Value decimal(Graph *g, const Value *in, unsigned size)
{
    Value number = constant(0, 64);
    for (unsigned i = 0; i < size; i++)
        number = expr_binary(g, OP_ADD, with(g, OP_MUL, number, 10), expr_zext(g, with(g, OP_SUB, in[i], '0'), 64));
    return number;
}

static Value three_decimals(Graph *g, const Value *in, unsigned size)
{
    unsigned third = size / 3;
    Value first = with(g, OP_EQ, decimal(g, in, third), 73519),
          second = with(g, OP_EQ, decimal(g, in + third, third), 640);
    Value negated = expr_binary(g, OP_SUB, constant(0, 64), decimal(g, in + 2 * third, third));
    return both(g, both(g, first, second), with(g, OP_EQ, negated, (uint64_t)-5005));
}

static Value ends_add_up(Graph *g, const Value *in, unsigned size)
{
    return with(g, OP_EQ, expr_binary(g, OP_ADD, in[0], in[size - 1]), 'a' + 'z');
}

static Value products_of_neighbours(Graph *g, const Value *in, unsigned size)
{
    Value all = with(g, OP_EQ, in[0], 'k');
    for (unsigned i = 1; i < size; i++)
        all = both(g, all, with(g, OP_EQ, expr_binary(g, OP_MUL, in[i - 1], in[i]), 'k' * 'o'));
    return all;
}

static Value crc_rounds(Graph *g, Value crc)
{
    for (unsigned bit = 0; bit < 8; bit++) {
        Value mask = expr_binary(g, OP_SUB, constant(0, 32), with(g, OP_AND, crc, 1));
        crc = expr_binary(g, OP_XOR, with(g, OP_LSHR, crc, 1), with(g, OP_AND, mask, 0xEDB88320));
    }
    return crc;
}

static Value bitwise_crc(Graph *g, const Value *in, unsigned size)
{
    Value crc = constant(UINT32_MAX, 32);
    for (unsigned i = 0; i < size; i++)
        crc = crc_rounds(g, expr_binary(g, OP_XOR, crc, expr_zext(g, in[i], 32)));
    return crc;
}

static Value table_crc(Graph *g, const Value *in, unsigned size)
{
    Table *table = table_new(0, 256, 4, 4);
    for (size_t i = 0; i < table->count; i++)
        memcpy(table->bytes + 4 * i, &(uint32_t){(uint32_t)crc_rounds(g, constant(i, 32)).bits}, 4);
    Value number = constant((unsigned)graph_add_table(g, table), 32), crc = constant(UINT32_MAX, 32);
    for (unsigned i = 0; i < size; i++) {
        Value index = expr_binary(g, OP_XOR, expr_extract(g, crc, 0, 8), in[i]);
        Value entry = index.node ? graph_add(g, OP_TABLE, 32, index, number, (Value){0})
                                 : constant(table_entry(table, index.bits), 32);
        crc = expr_binary(g, OP_XOR, with(g, OP_LSHR, crc, 8), entry);
    }
    return crc;
}

static Value polynomial(Graph *g, const Value *in, unsigned size G_GNUC_UNUSED)
{
    Value x = le32(g, in), y = be32(g, in + 4);
    Value cube = expr_binary(g, OP_MUL, x, expr_binary(g, OP_MUL, x, x));
    return expr_binary(g, OP_ADD, cube, expr_binary(g, OP_MUL, with(g, OP_XOR, x, 0x5bd1e995), y));
}

static Value multiplicative_hash(Graph *g, const Value *in, unsigned size)
{
    Value hash = constant(0x811C9DC5, 32);
    for (unsigned i = 0; i < size; i++)
        hash = with(g, OP_MUL, expr_binary(g, OP_XOR, hash, expr_zext(g, in[i], 32)), 0x01000193);
    return hash;
}

static Value avalanche(Graph *g, const Value *in, unsigned size G_GNUC_UNUSED)
{
    Value hash = with(g, OP_MUL, xor_shifted(g, le32(g, in), 16), 0x85EBCA6B);
    return xor_shifted(g, with(g, OP_MUL, xor_shifted(g, hash, 13), 0xC2B2AE35), 16);
}

static Value salted_product(Graph *g, const Value *in, unsigned size G_GNUC_UNUSED)
{
    return with(g, OP_MUL, expr_binary(g, OP_ADD, be32(g, in + 1), expr_zext(g, in[0], 32)), 0x2545F491);
}

static Value adler(Graph *g, const Value *in, unsigned size)
{
    Value low = constant(1, 32), high = constant(0, 32);
    for (unsigned i = 0; i < size; i++) {
        low = with(g, OP_UREM, expr_binary(g, OP_ADD, low, expr_zext(g, in[i], 32)), 65521);
        high = with(g, OP_UREM, expr_binary(g, OP_ADD, high, low), 65521);
    }
    return expr_binary(g, OP_OR, with(g, OP_SHL, high, 16), low);
}

static Value remainder_by_a_prime(Graph *g, const Value *in, unsigned size)
{
    Value sum = constant(0, 64);
    for (unsigned i = 0; i < size; i++)
        sum = with(g, OP_UREM, expr_binary(g, OP_ADD, with(g, OP_MUL, sum, 257), expr_zext(g, in[i], 64)), 100000007);
    return sum;
}

static Value near_a_point(Graph *g, const Value *in, unsigned size G_GNUC_UNUSED)
{
    Value x = with(g, OP_FSUB, le32(g, in), float_bits(48.5647, 32));
    Value y = with(g, OP_FSUB, le32(g, in + 4), float_bits(-12.1412, 32));
    Value square = expr_binary(g, OP_FADD, expr_binary(g, OP_FMUL, x, x), expr_binary(g, OP_FMUL, y, y));
    return with(g, OP_FLT, square, float_bits(1e-4, 32));
}

static Value in_a_narrow_range(Graph *g, const Value *in, unsigned size G_GNUC_UNUSED)
{
    Value sum = expr_binary(g, OP_ADD, with(g, OP_UDIV, be32(g, in), 3), with(g, OP_UDIV, le32(g, in + 4), 5));
    return with(g, OP_ULT, with(g, OP_SUB, sum, 0x61626364 / 3 + 0x68676665 / 5 - 2), 4);
}

static Value feistel(Graph *g, const Value *in, unsigned size G_GNUC_UNUSED)
{
    Value halves[] = {le32(g, in), le32(g, in + 4)};
    for (unsigned round = 0; round < 4; round++) {
        Value other = halves[!(round % 2)];
        Value mixed = expr_binary(g, OP_XOR, with(g, OP_SHL, other, 4), with(g, OP_LSHR, other, 5));
        halves[round % 2] = expr_binary(g, OP_ADD, halves[round % 2], with(g, OP_XOR, mixed, 0x9E3779B9u * round));
    }
    return expr_concat(g, halves[1], halves[0]);
}

static Value float_sum(Graph *g, const Value *in, unsigned size G_GNUC_UNUSED)
{
    return with(g, OP_FEQ, with(g, OP_FADD, le32(g, in), float_bits(1, 32)), float_bits(49.5647, 32));
}

/* The first four bytes of this are 48.5647 as a float, and the others -12.1412. */
#define POINT "\x41\x42\x42\x42\x5b\x42\x42\xc1"

/* Three remainders of one number must all fit. */
static Value three_remainders(Graph *g, const Value *in, unsigned size G_GNUC_UNUSED)
{
    Value number = expr_concat(g, le32(g, in + 4), le32(g, in)), all = constant(1, 1);
    static const uint64_t primes[] = {1000003, 65521, 9973}, planted = 0x216465746E616C70;
    for (size_t i = 0; i < G_N_ELEMENTS(primes); i++)
        all = both(g, all, with(g, OP_EQ, with(g, OP_UREM, number, primes[i]), planted % primes[i]));
    return all;
}

static Value sum_and_product(Graph *g, const Value *in, unsigned size G_GNUC_UNUSED)
{
    const uint64_t first = 0x6E616C70, second = 0x21646574;
    Value a = expr_zext(g, le32(g, in), 64), b = expr_zext(g, le32(g, in + 4), 64);
    return both(g, with(g, OP_EQ, expr_binary(g, OP_ADD, a, b), first + second),
                with(g, OP_EQ, expr_binary(g, OP_MUL, a, b), first * second));
}

static const Puzzle puzzles[] = {
    {"enumeration/chain", solve_by_enumeration, products_of_neighbours, NULL, "aaaaaaaaaaaa", "kokokokokoko"},
    {"enumeration/keeps-the-path", solve_by_enumeration, multiplicative_hash, ends_add_up, "a-z", "k+p"},
    {"digits/decimal", solve_by_digits, decimal, all_digits, "111111111111111111", "907182818284590452"},
    {"digits/three-numbers", solve_by_digits, three_decimals, all_digits, "111111111111111", "735190064005005"},
    {"elimination/bitwise-crc", solve_by_elimination, bitwise_crc, NULL, "the traced input", "some other input"},
    {"elimination/table-crc", solve_by_elimination, table_crc, NULL, "the traced input", "some other input"},
    {"elimination/letters", solve_by_elimination, table_crc, lower_case, "thetracedinputhasletters",
     "andsodoestheplantedinput"},
    {"lifting/polynomial", solve_by_lifting, polynomial, NULL, "aaaaaaaa", "planted!"},
    {"meeting/hash", solve_by_meeting, multiplicative_hash, NULL, "aaaaa", "w0rd!"},
    {"meeting/letters", solve_by_meeting, multiplicative_hash, lower_case, "aaaaaaa", "keyword"},
    {"meeting/avalanche", solve_by_meeting, avalanche, NULL, "aaaa", "Zq7!"},
    {"meeting/field", solve_by_meeting, salted_product, lower_case, "aaaaa", "zebra"},
    {"congruence/two-sums", solve_by_congruence, adler, NULL, "aaaaaa", "Pl4nt!"},
    {"congruence/prime", solve_by_congruence, remainder_by_a_prime, lower_case, "aaaaaaaa", "planting"},
    {"lattice/remainders", solve_by_lattice, three_remainders, NULL, "aaaaaaaa", "planted!"},
    {"lattice/letters", solve_by_lattice, remainder_by_a_prime, lower_case, "aaaaaaaa", "planting"},
    {"newton/floats", solve_by_newton, near_a_point, NULL, "aaaaaaaa", POINT},
    {"newton/integers", solve_by_newton, sum_and_product, NULL, "aaaazzzz", "planted!"},
    {"descent/floats", solve_by_descent, near_a_point, NULL, "aaaaaaaa", POINT},
    {"descent/integers", solve_by_descent, in_a_narrow_range, NULL, "zzzzzzzz", "abcdefgh"},
    {"smt/nested/cipher", solve_by_nested_smt, feistel, NULL, "aaaaaaaa", "planted!"},
    {"smt/named/cipher", solve_by_named_smt, feistel, NULL, "aaaaaaaa", "planted!"},
    {"smt/nested/table", solve_by_nested_smt, table_crc, lower_case, "aa", "ok"},
    {"smt/named/table", solve_by_named_smt, table_crc, lower_case, "aa", "ok"},
    {"smt/nested/float", solve_by_nested_smt, float_sum, NULL, "aaaa", POINT},
    {"smt/named/float", solve_by_named_smt, float_sum, NULL, "aaaa", POINT},
};

static Value apply(Graph *g, Function function, const void *input, unsigned size, bool symbolic)
{
    const uint8_t *bytes = input;
    Value in[MAX_BYTES] = {0};
    for (unsigned i = 0; i < size; i++)
        in[i] = symbolic ? graph_input(g, i, bytes[i]) : constant(bytes[i], 8);
    return function ? function(g, in, size) : constant(1, 1);
}

static Trace *trace_of(const char *input)
{
    g_autoptr(GBytes) bytes = g_bytes_new(input, strlen(input));
    return trace_new(bytes);
}

static enum verdict ask(Question *question, Method method, int64_t work)
{
    question->query->work = work;
    query_reset(question->query);
    return method(question->query);
}

static void test_puzzle(gconstpointer data)
{
    const Puzzle *puzzle = data;
    unsigned size = (unsigned)strlen(puzzle->seed);
    g_autoptr(Trace) trace = trace_of(puzzle->seed);
    Graph *g = trace->graph;
    uint64_t wanted = apply(g, puzzle->function, puzzle->planted, size, false).bits;
    g_assert_true(apply(g, puzzle->path, puzzle->planted, size, false).bits);
    Value goal = with(g, OP_EQ, apply(g, puzzle->function, puzzle->seed, size, true), wanted);
    g_autoptr(Question) question = question_new(trace, apply(g, puzzle->path, puzzle->seed, size, true), goal);
    g_assert_cmpint(ask(question, puzzle->method, AMPLE_WORK), ==, VERDICT_FOUND);
    g_autoptr(GBytes) answer = query_answer(question->query, trace->input);
    g_assert_cmphex(apply(g, puzzle->function, g_bytes_get_data(answer, NULL), size, false).bits, ==, wanted);
    g_assert_true(apply(g, puzzle->path, g_bytes_get_data(answer, NULL), size, false).bits);
}

static void test_enumeration_skips_innocent_bytes(void)
{
    g_autoptr(Trace) trace = trace_of("aaaaaaaa");
    Graph *g = trace->graph;
    Value last = graph_input(g, 7, 'a');
    Value goal = with(g, OP_EQ, expr_binary(g, OP_MUL, last, last), 2);
    g_autoptr(Question) question = question_new(trace, constant(1, 1), goal);
    g_assert_cmpint(ask(question, solve_by_enumeration, 10000), ==, VERDICT_IMPOSSIBLE);
    g_assert_cmpint(ask(question, solve_by_enumeration, 100), ==, VERDICT_UNKNOWN);
}

static void test_meeting_rules_out_a_hash(void)
{
    g_autoptr(Trace) trace = trace_of("aa");
    Graph *g = trace->graph;
    Value hash = xor_shifted(g, apply(g, multiplicative_hash, "aa", 2, true), 15);
    g_autoptr(Question) question = question_new(trace, constant(1, 1), with(g, OP_EQ, hash, 12345));
    g_assert_cmpint(ask(question, solve_by_enumeration, AMPLE_WORK), ==, VERDICT_IMPOSSIBLE);
    g_assert_cmpint(ask(question, solve_by_meeting, AMPLE_WORK), ==, VERDICT_IMPOSSIBLE);
}

/* A step that replaces one value looks linear on every sample. */
static void test_meeting_allows_for_a_reserved_value(void)
{
    g_autoptr(Trace) trace = trace_of("aa");
    Graph *g = trace->graph;
    Value hash = apply(g, multiplicative_hash, "aa", 2, true);
    Value reserved = with(g, OP_EQ, hash, apply(g, multiplicative_hash, "ok", 2, false).bits);
    Value goal = with(g, OP_EQ, with(g, OP_MUL, expr_ite(g, reserved, constant(7, 32), hash), 3), 21);
    g_autoptr(Question) question = question_new(trace, constant(1, 1), goal);
    g_assert_cmpint(ask(question, solve_by_enumeration, AMPLE_WORK), ==, VERDICT_FOUND);
    g_assert_cmpint(ask(question, solve_by_meeting, AMPLE_WORK), !=, VERDICT_IMPOSSIBLE);
}

/* A condition that the traced input meets. */
static Value random_path(Formula *f)
{
    return expr_as_observed(f->graph, term_random(f, 1, 1 + random_below(f->random, 2))->value);
}

/* Takes in one byte after the other, as hashes and sums do. */
static const Term *random_chain(Formula *f)
{
    static const enum op ops[] = {OP_ADD, OP_SUB, OP_XOR, OP_MUL, OP_MUL, OP_UREM, OP_OR};
    unsigned width = 8u << random_below(f->random, 4);
    const Term *state = term_constant(f, random_number(f->random, width), width);
    for (unsigned i = 0; i < f->size; i++) {
        const Term *byte = term_unary(f, OP_ZEXT, width, term_byte(f, i));
        enum op op = ops[random_below(f->random, 3)];
        state = g_rand_boolean(f->random) ? term_binary(f, op, state, byte) : term_binary(f, op, byte, state);
        op = ops[random_below(f->random, G_N_ELEMENTS(ops))];
        state = term_with_constant(f, op, state, random_number(f->random, width) | 1);
        op = ops[random_below(f->random, 3)];
        if (g_rand_boolean(f->random))
            state =
                term_binary(f, op, state, term_with_constant(f, OP_LSHR, state, 1 + random_below(f->random, width)));
    }
    return state;
}

/* Mostly a value that some input gives, which the path may forbid. */
static Value random_goal(Formula *f)
{
    for (;;) {
        unsigned width = random_below(f->random, 4) ? 8u << random_below(f->random, 4) : 1;
        const Term *term = g_rand_boolean(f->random) ? random_chain(f) : term_random(f, width, 2);
        uint64_t wanted = term->expected[1] + (random_below(f->random, 4) == 0);
        Value goal = term_with_constant(f, OP_EQ, term, wanted)->value;
        if (goal.node && !goal.bits)
            return goal;
    }
}

static bool brute_force(Slice *slice, StepId holds)
{
    for (uint32_t input = 0; input < 1u << 8 * slice->free->len; input++) {
        if (slice_run(slice, (uint8_t *)&input)[holds])
            return true;
    }
    return false;
}

/* Counts each verdict of the methods on one random problem. */
static void check_verdicts(uint32_t seed, unsigned size, const Method *methods, size_t count, int64_t work,
                           unsigned (*tally)[3])
{
    g_autoptr(Formula) f = formula_new(seed, size);
    f->floats = methods[0] != solve_by_nested_smt;
    Value path = seed % 3 ? constant(1, 1) : random_path(f), goal = random_goal(f);
    Value all = both(f->graph, path, goal);
    g_autoptr(Question) question = question_new(f->trace, path, goal);
    g_autoptr(Slice) slice = slice_new(f->graph, f->offsets);
    StepId holds = slice_add(slice, all);
    bool ruled_out = question->query->hopeless, found = false;
    for (size_t i = 0; i < count && !question->query->hopeless; i++) {
        enum verdict verdict = ask(question, methods[i], work);
        tally[i][verdict]++;
        ruled_out |= verdict == VERDICT_IMPOSSIBLE;
        found |= verdict == VERDICT_FOUND;
        g_autoptr(GBytes) answer = verdict == VERDICT_FOUND ? query_answer(question->query, f->trace->input) : NULL;
        if (answer && !slice_run(slice, g_bytes_get_data(answer, NULL))[holds])
            g_error("seed %u: the answer of method %zu is none", seed, i);
    }
    if (ruled_out && (found || slice_run(slice, f->inputs[1])[holds] || (size <= 2 && brute_force(slice, holds))))
        g_error("seed %u: a problem with an answer was called impossible", seed);
}

static void test_verdicts_of_evaluation(void)
{
    static const Method methods[] = {solve_by_enumeration, solve_by_elimination, solve_by_lifting, solve_by_meeting,
                                     solve_by_congruence,  solve_by_descent,     solve_by_lattice};
    unsigned tally[G_N_ELEMENTS(methods)][3] = {0};
    for (uint32_t seed = 0; seed < rounds(500); seed++)
        check_verdicts(seed, 1 + seed % 5, methods, G_N_ELEMENTS(methods), 40000, tally);
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        g_assert_cmpuint(tally[i][VERDICT_FOUND], >, 10);
}

static void test_verdicts_of_newton(void)
{
    unsigned tally[1][3] = {0};
    for (uint32_t seed = 0; seed < rounds(1500); seed++)
        check_verdicts(seed, 3 + seed % 3, (Method[]){solve_by_newton}, 1, 40000, tally);
    g_assert_cmpuint(tally[0][VERDICT_FOUND], >, 10);
}

static void test_bounds_rule_out_only_the_impossible(void)
{
    unsigned tally[1][3] = {0};
    for (uint32_t seed = 0; seed < rounds(1500); seed++)
        check_verdicts(seed, 1 + seed % 2, (Method[]){solve_by_bounds}, 1, 0, tally);
    g_assert_cmpuint(tally[0][VERDICT_IMPOSSIBLE], >, 10);
}

static void test_enumeration_decides_two_bytes(void)
{
    unsigned tally[1][3] = {0};
    for (uint32_t seed = 0; seed < rounds(100); seed++)
        check_verdicts(seed, 2, (Method[]){solve_by_enumeration}, 1, AMPLE_WORK, tally);
    g_assert_cmpuint(tally[0][VERDICT_UNKNOWN], ==, 0);
    g_assert_cmpuint(tally[0][VERDICT_IMPOSSIBLE], >, 0);
}

static void test_smt_decides_one_byte(void)
{
    unsigned tally[2][3] = {0};
    for (uint32_t seed = 0; seed < rounds(24); seed++)
        check_verdicts(seed, 1, (Method[]){solve_by_nested_smt, solve_by_named_smt}, 2, AMPLE_WORK, tally);
    for (size_t i = 0; i < G_N_ELEMENTS(tally); i++)
        g_assert_true(!tally[i][VERDICT_UNKNOWN] && tally[i][VERDICT_FOUND] && tally[i][VERDICT_IMPOSSIBLE]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(puzzles); i++) {
        g_autofree char *path = g_strconcat("/", puzzles[i].name, NULL);
        g_test_add_data_func(path, &puzzles[i], test_puzzle);
    }
    g_test_add_func("/enumeration/skips-innocent-bytes", test_enumeration_skips_innocent_bytes);
    g_test_add_func("/meeting/rules-out", test_meeting_rules_out_a_hash);
    g_test_add_func("/meeting/reserved-value", test_meeting_allows_for_a_reserved_value);
    g_test_add_func("/verdicts/evaluation", test_verdicts_of_evaluation);
    g_test_add_func("/verdicts/newton", test_verdicts_of_newton);
    g_test_add_func("/verdicts/enumeration", test_enumeration_decides_two_bytes);
    g_test_add_func("/verdicts/bounds", test_bounds_rule_out_only_the_impossible);
    g_test_add_func("/verdicts/smt", test_smt_decides_one_byte);
    return g_test_run();
}

/* Z3's terms mean what the operations do, and its helper keeps to its limits. */
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "common/base/files.h"
#include "engine/solver/counters.h"
#include "engine/solver/methods/method_table.h"
#include "engine/solver/methods/z3_encoding.h"
#include "engine/solver/methods/z3_solver.h"
#include "engine/solver/verdict_cache.h"
#include "question.h"
#include "scratch.h"

enum { OPERANDS = 3 };

/* An operation at some widths. Where b has none, it is the given constant. */
typedef struct {
    enum op op;
    unsigned width, a_width, b_width;
    uint64_t constant;
} Shape;

static uint64_t evaluated_by_z3(Z3_context z, const Z3_ast *terms, const uint64_t *operands, StepId step)
{
    Z3_model model = Z3_mk_model(z);
    Z3_model_inc_ref(z, model);
    for (unsigned i = 0; i < 8 * OPERANDS; i++)
        Z3_add_const_interp(z, model, Z3_get_app_decl(z, Z3_to_app(z, terms[i])),
                            Z3_mk_unsigned_int(z, ((const uint8_t *)operands)[i], Z3_mk_bv_sort(z, 8)));
    Z3_ast result;
    uint64_t bits = 0;
    g_assert_true(Z3_model_eval(z, model, terms[step], true, &result) && Z3_get_numeral_uint64(z, result, &bits));
    Z3_model_dec_ref(z, model);
    return bits;
}

/* SMT-LIB leaves open the bits of a NaN, and a conversion that is out of range. */
static bool is_left_open(Shape shape, uint64_t result)
{
    if (shape.op == OP_TO_INT)
        return result == sign_bit(shape.width);
    return op_is_float(shape.op) && !op_compares(shape.op) && isnan(as_float(result, shape.width));
}

static void check_shape(Z3_context z, GRand *random, Shape shape)
{
    uint64_t x[OPERANDS] = {0};
    g_autoptr(GBytes) input = g_bytes_new(x, sizeof x);
    g_autoptr(Trace) trace = trace_new(input);
    Graph *g = trace->graph;
    Value a = input_number(g, (uint8_t *)x, 0, shape.a_width), c = input_number(g, (uint8_t *)x, 16, shape.width);
    Value b = shape.b_width ? input_number(g, (uint8_t *)x, 8, shape.b_width)
                            : constant(shape.constant, shape.op == OP_MUL ? shape.width : 8);
    Value result = graph_add(g, shape.op, shape.width, a, b, c);
    Value goal = graph_add(g, OP_EQ, 1, result, constant(~result.bits, shape.width), (Value){0});
    g_autoptr(Question) question = question_new(trace, constant(1, 1), goal);
    StepId step = slice_add(question->query->slice, result);
    question->query->values = slice_values(question->query->slice);
    Z3_solver solver = Z3_mk_simple_solver(z);
    Z3_solver_inc_ref(z, solver);
    g_autofree PackedFormula *formula = formula_pack(question->query);
    g_autofree Z3_ast *terms = z3_encode(z, solver, formula, ENCODING_NESTED);
    for (unsigned sample = 0; sample < rounds(24); sample++) {
        x[0] = random_number(random, shape.a_width);
        x[1] = shape.b_width ? random_number(random, shape.b_width) : b.bits;
        x[2] = random_number(random, shape.width);
        if (sample % 8 == 0 && shape.a_width == shape.b_width)
            x[1] = sample % 16 ? x[0] : 0;
        uint64_t expected = op_apply(shape.op, shape.width, shape.a_width, x[0], x[1], x[2]);
        if (!is_left_open(shape, expected) && evaluated_by_z3(z, terms, x, step) != expected)
            g_error("operation %d of width %u on %#" PRIx64 ", %#" PRIx64 " and %#" PRIx64 " should give %#" PRIx64,
                    shape.op, shape.width, x[0], x[1], x[2], expected);
    }
    Z3_solver_dec_ref(z, solver);
}

static void add(GArray *shapes, enum op op, unsigned width, unsigned a_width, unsigned b_width, uint64_t constant)
{
    Shape shape = {op, width, a_width, b_width, constant};
    g_array_append_val(shapes, shape);
}

static void add_integer_shapes(GArray *shapes, unsigned width)
{
    static const enum op same_width[] = {OP_NOT,  OP_CLZ,  OP_CTZ,  OP_POPCOUNT, OP_OPAQUE, OP_ADD,   OP_MUL,
                                         OP_AND,  OP_OR,   OP_XOR,  OP_SUB,      OP_UMULH,  OP_SMULH, OP_UDIV,
                                         OP_SDIV, OP_UREM, OP_SREM, OP_EQ,       OP_ULT,    OP_SLT};
    for (size_t i = 0; i < G_N_ELEMENTS(same_width); i++)
        add(shapes, same_width[i], op_compares(same_width[i]) ? 1 : width, width, width, 0);
    for (enum op op = OP_SHL; op <= OP_ASHR; op++)
        add(shapes, op, width, width, 8, 0);
    add(shapes, OP_MUL, width, width, 0, sign_bit(width / 2 + 1));
    add(shapes, OP_ROTATE, width, width, 0, width / 3);
    add(shapes, OP_ZEXT, 64, width, 0, 0);
    add(shapes, OP_SEXT, 64, width, 0, 0);
    add(shapes, OP_EXTRACT, width, 64, 0, (64 - width) / 2);
    add(shapes, OP_CONCAT, width / 2 + 9, width / 2 + 1, 8, 0);
    add(shapes, OP_ITE, width, 1, width, 0);
    if (width % 8 == 0)
        add(shapes, OP_CRC32C, 32, width, 32, 0);
}

static void add_float_shapes(GArray *shapes, unsigned width)
{
    for (enum op op = OP_FADD; op <= OP_FEQ; op++)
        add(shapes, op, op_compares(op) ? 1 : width, width, width, 0);
    add(shapes, OP_FMA, width, width, width, 0);
    add(shapes, OP_FSQRT, width, width, 0, 0);
    add(shapes, OP_FRESIZE, 96 - width, width, 0, 0);
    add(shapes, OP_FROM_INT, width, 32, 0, 0);
    add(shapes, OP_FROM_INT, width, 64, 0, 0);
    for (enum rounding rounding = ROUND_NEAREST; rounding <= ROUND_TO_ZERO; rounding++) {
        add(shapes, OP_FROUND, width, width, 0, rounding);
        add(shapes, OP_TO_INT, rounding % 2 ? 32 : 64, width, 0, rounding);
    }
}

static void test_every_operation(void)
{
    g_autoptr(GArray) shapes = g_array_new(false, false, sizeof(Shape));
    add_integer_shapes(shapes, 5);
    add_integer_shapes(shapes, 8);
    for (unsigned width = 32; width <= 64; width += 32) {
        add_integer_shapes(shapes, width);
        add_float_shapes(shapes, width);
    }
    add(shapes, OP_CLMUL_LOW, 64, 64, 64, 0);
    add(shapes, OP_CLMUL_HIGH, 64, 64, 64, 0);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Z3_config config = Z3_mk_config();
    Z3_context z = Z3_mk_context(config);
    /* A table is tested below, a pinned load is never a step, and Z3 gets no query with a call of libm. */
    bool seen[OP_ITE + 1] = {[OP_TABLE] = true, [OP_PINNED] = true, [OP_FCALL] = true};
    for (unsigned i = 0; i < shapes->len; i++) {
        check_shape(z, random, g_array_index(shapes, Shape, i));
        seen[g_array_index(shapes, Shape, i).op] = true;
    }
    for (enum op op = OP_NOT; op <= OP_ITE; op++)
        g_assert_true(seen[op]);
    Z3_del_context(z);
    Z3_del_config(config);
}

static void test_tables(void)
{
    g_autoptr(GBytes) input = g_bytes_new("a", 1);
    g_autoptr(Trace) trace = trace_new(input);
    Graph *g = trace->graph;
    Table *table = table_new('a', 5, 2, 1);
    memcpy(table->bytes, "v.w.x.y.z", table_size(table));
    Value number = constant((unsigned)graph_add_table(g, table), 32);
    Value entry = graph_add(g, OP_TABLE, 8, graph_input(g, 0, 'a'), number, (Value){0});
    for (const char *wanted = "wxyz."; *wanted; wanted++) {
        g_autoptr(Question) question =
            question_new(trace, constant(1, 1), expr_with_constant(g, OP_EQ, entry, *wanted));
        for (enum encoding encoding = ENCODING_NESTED; encoding <= ENCODING_NAMED; encoding++) {
            enum verdict verdict = solve_by_z3(question->query, encoding, 120, &(Z3Options){0});
            g_assert_cmpint(verdict, ==, *wanted == '.' ? VERDICT_IMPOSSIBLE : VERDICT_FOUND);
            g_assert_true(*wanted == '.' || question->query->values[0] == (uint64_t)(*wanted - 'v' + 'a'));
        }
    }
}

/* The only child of the process, from any of its threads; 0 if it has none. */
static pid_t child_of(pid_t parent)
{
    g_autofree char *tasks = g_strdup_printf("/proc/%d/task", parent);
    g_autoptr(GDir) listing = g_dir_open(tasks, 0, NULL);
    pid_t child = 0;
    for (const char *task; !child && (task = g_dir_read_name(listing));) {
        g_autofree char *path = path_join(tasks, task, "children"), *children = NULL;
        g_assert_true(g_file_get_contents(path, &children, NULL, NULL));
        child = (pid_t)g_ascii_strtoll(children, NULL, 10);
    }
    return child;
}

/* Returns the process that answered. */
static pid_t ask_an_easy_question(void)
{
    g_autoptr(GBytes) input = g_bytes_new("a", 1);
    g_autoptr(Trace) trace = trace_new(input);
    Value goal = expr_with_constant(trace->graph, OP_EQ, graph_input(trace->graph, 0, 'a'), 'b');
    g_autoptr(Question) question = question_new(trace, constant(1, 1), goal);
    g_assert_cmpint(solve_by_z3(question->query, ENCODING_NESTED, 120, &(Z3Options){0}), ==, VERDICT_FOUND);
    return child_of(child_of(getpid()));
}

static void test_helper_is_replaced_at_the_limit(void)
{
    g_autoptr(Formula) f = formula_new(1, 16);
    Graph *g = f->graph;
    Value key = input_number(g, f->inputs[0], 0, 64), hash = input_number(g, f->inputs[0], 8, 64);
    for (unsigned round = 0; round < 8; round++) {
        hash = expr_binary(g, OP_ADD, expr_binary(g, OP_MUL, hash, hash), key);
        hash = expr_binary(g, OP_XOR, hash, expr_with_constant(g, OP_LSHR, hash, 29));
    }
    Value goal = expr_with_constant(g, OP_EQ, hash, 0x0123456789ABCDEF);
    g_autoptr(Question) question = question_new(f->trace, constant(1, 1), goal);
    for (enum encoding encoding = ENCODING_NESTED; encoding <= ENCODING_NAMED; encoding++) {
        pid_t before = ask_an_easy_question();
        g_assert_cmpint(ask_an_easy_question(), ==, before);
        g_assert_cmpint(solve_by_z3(question->query, encoding, 0.1, &(Z3Options){0}), ==, VERDICT_UNKNOWN);
        g_assert_cmpint(kill(before, 0), ==, -1);
    }
    kill(ask_an_easy_question(), SIGKILL);
    g_assert_cmpint(solve_by_z3(question->query, ENCODING_NESTED, 120, &(Z3Options){0}), ==, VERDICT_UNKNOWN);
    g_assert_cmpint(ask_an_easy_question(), >, 0);
}

/* Has Z3 solve `number * 7 == product` on the four bytes at the offset, and returns how often it has been asked. */
static int64_t solve_product(const MethodOptions *options, unsigned offset, uint32_t product)
{
    g_autoptr(GBytes) input = g_bytes_new("aaaaaaaa", 8);
    g_autoptr(Trace) trace = trace_new(input);
    Graph *g = trace->graph;
    Value number = input_number(g, g_bytes_get_data(input, NULL), offset, 32);
    Value goal = graph_add(g, OP_EQ, 1, expr_with_constant(g, OP_MUL, number, 7), constant(product, 32), (Value){0});
    g_autoptr(Question) question = question_new(trace, constant(1, 1), goal);
    const char *method = NULL;
    g_autoptr(Query) query = query_new(question->problem, question->problem->needed, KEEP_ALL);
    g_assert_cmpint(methods_solve(query, METHODS_Z3, options, &method), ==, VERDICT_FOUND);
    g_assert_cmpstr(method, ==, "Z3");
    g_assert_true(query_holds(query));
    return counter_of(options->counters, "Z3")->tries;
}

static void test_a_formula_is_solved_once(void)
{
    g_autoptr(GHashTable) counters = counters_new();
    g_autoptr(GHashTable) cache = verdict_cache_new();
    MethodOptions options = {&(Z3Options){.most_seconds = 120}, .counters = counters, .cache = cache};
    g_assert_cmpint(solve_product(&options, 0, 1000), ==, 1);
    g_assert_cmpint(solve_product(&options, 4, 1000), ==, 1);
    g_assert_cmpint(solve_product(&options, 0, 1001), ==, 2);
}

static void test_scripts_are_kept_on_request(void)
{
    const char *directory = scratch_enter();
    g_autoptr(GBytes) input = g_bytes_new("a", 1);
    g_autoptr(Trace) trace = trace_new(input);
    Value goal = expr_with_constant(trace->graph, OP_EQ, graph_input(trace->graph, 0, 'a'), 'b');
    g_autoptr(Question) question = question_new(trace, constant(1, 1), goal);
    for (int keep = 0; keep < 2; keep++) {
        Z3Options options = {.directory = directory, .keep_scripts = keep};
        g_assert_cmpint(solve_by_z3(question->query, ENCODING_NESTED, 120, &options), ==, VERDICT_FOUND);
        g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
        const char *name = g_dir_read_name(listing);
        g_autofree char *script = NULL;
        g_assert_cmpint(name && g_file_get_contents(name, &script, NULL, NULL), ==, keep);
        if (keep)
            assert_contains(script, "(declare-fun input_0 () (_ BitVec 8))");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/smt/every-operation", test_every_operation);
    g_test_add_func("/smt/tables", test_tables);
    g_test_add_func("/smt/time-limit", test_helper_is_replaced_at_the_limit);
    g_test_add_func("/smt/cache", test_a_formula_is_solved_once);
    g_test_add_func("/smt/scripts", test_scripts_are_kept_on_request);
    return g_test_run();
}

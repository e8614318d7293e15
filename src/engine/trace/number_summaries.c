/* Function summaries for strtol(), strtod() and their kin. */
#include <math.h>

#include "engine/expr/expr_build.h"
#include "engine/trace/call_convention.h"
#include "engine/trace/event_recording.h"
#include "engine/trace/function_summaries.h"

enum { MAX_FLOAT_DIGITS = 18 }; /* that fit a signed 64-bit integer */
enum { SCANF_EVENTS = 256 };

static Value is_digit(Graph *g, Value byte, unsigned base)
{
    Value decimal = byte_is_between(g, byte, '0', (uint8_t)('0' + MIN(base, 10) - 1));
    if (base <= 10)
        return decimal;
    Value letter = byte_is_between(g, expr_with_constant(g, OP_OR, byte, 0x20), 'a', (uint8_t)('a' + base - 11));
    return expr_binary(g, OP_OR, decimal, letter);
}

static Value digit_value(Graph *g, Value byte, unsigned base)
{
    Value value = expr_zext(g, expr_extract(g, byte, 0, 4), 8);
    if (base <= 10)
        return value;
    Value letter = expr_with_constant(g, OP_ADD, expr_with_constant(g, OP_AND, byte, 0x1F), 9);
    return expr_extract(g, expr_ite(g, expr_extract(g, byte, 6, 1), letter, value), 0, base <= 16 ? 4 : 6);
}

/* Concretises the byte and returns it; 0 if it cannot be read. */
static char keep_byte(Machine *machine, Value text, uint64_t at)
{
    Value byte = text_byte(machine, text, at);
    if (byte.width)
        record_concretisation(machine, byte);
    return (char)byte.bits;
}

/* Assumes that the byte stays a digit, and returns the number with that digit appended. */
static Value append_digit(Machine *machine, Value number, Value byte, unsigned base)
{
    Graph *g = machine->graph;
    record_assumption(machine, is_digit(g, byte, base));
    return expr_binary(g, OP_ADD, expr_with_constant(g, OP_MUL, number, base),
                       expr_zext(g, digit_value(g, byte, base), 64));
}

/* Skips blanks, sign and prefix, which are assumed to stay. Returns the index of the first digit. */
static uint64_t number_start(Machine *machine, Value text, bool knows_binary, unsigned *base, bool *negative)
{
    uint64_t at = 0;
    while (g_ascii_isspace(text_byte(machine, text, at).bits))
        at++;
    *negative = text_byte(machine, text, at).bits == '-';
    at += *negative || text_byte(machine, text, at).bits == '+';
    bool zero = text_byte(machine, text, at).bits == '0';
    uint64_t letter = zero ? text_byte(machine, text, at + 1).bits | 0x20 : 0;
    unsigned prefixed = letter == 'x' ? 16 : letter == 'b' && knows_binary ? 2 : 0;
    if (prefixed && (*base == 0 || *base == prefixed)) {
        *base = prefixed;
        at += 2;
    }
    Value first = text_byte(machine, text, at);
    if (*base == 0 && first.width) {
        *base = zero ? 8 : 10;
        record_assumption(machine,
                          expr_as_observed(machine->graph, expr_with_constant(machine->graph, OP_EQ, first, '0')));
    }
    for (uint64_t i = 0; i < at; i++)
        keep_byte(machine, text, i);
    return at;
}

/* scanf() tests for a leading zero, and then copies a constant in its place. Returns the input byte that it tested. The
 * summary holds for either outcome, so the test leaves the path constraint. */
static Value tested_for_zero(const Machine *machine, Value first)
{
    const Trace *trace = machine->trace;
    for (unsigned i = trace->events->len; i-- > 0 && trace->events->len - i < SCANF_EVENTS;) {
        Event *event = &g_array_index(trace->events, Event, i);
        if (event_steers(event) && !trace_site(trace, event)->in_runtime)
            break;
        Value test = graph_value(machine->graph, event->condition);
        if (value_op(machine->graph, test) == OP_NOT)
            test = value_arg(machine->graph, test, 0);
        Value byte = value_arg(machine->graph, test, 0);
        if (value_op(machine->graph, test) == OP_EQ &&
            value_same(value_arg(machine->graph, test, 1), constant('0', 8)) &&
            (first.node ? byte.node == first.node : byte.bits == '0' && first.bits == '0')) {
            event->merged = true;
            return byte;
        }
    }
    return first;
}

/* The digits may change but not their number. Where there are none, the first may become one. */
static Value parse_integer(Machine *machine, const Value *arguments, bool knows_binary, Value result)
{
    Graph *g = machine->graph;
    unsigned base = (unsigned)arguments[2].bits;
    bool negative;
    uint64_t start = number_start(machine, arguments[0], knows_binary, &base, &negative), at = start;
    if (base < 2 || base > 36)
        return result;
    Value number = constant(0, 64), byte;
    for (; (byte = text_byte(machine, arguments[0], at)).width && is_digit(g, byte, base).bits; at++) {
        if (at == start && call_came_from_libc(machine))
            byte = tested_for_zero(machine, byte);
        number = append_digit(machine, number, byte, base);
    }
    Value end = constant(arguments[0].bits, 64), stored;
    if (byte.width && at > start) {
        record_assumption(machine, expr_not(g, is_digit(g, byte, base)));
    } else if (byte.width) {
        number = expr_ite(g, is_digit(g, byte, base), expr_zext(g, digit_value(g, byte, base), 64), number);
        end = expr_ite(g, is_digit(g, byte, base), constant(end.bits + at + 1, 64), end);
        if (memory_load(machine->memory, arguments[1].bits, machine_word_bytes(machine), false, &stored) &&
            stored.bits == end.bits)
            memory_store(machine->memory, arguments[1].bits, expr_extract(g, end, 0, stored.width));
    }
    return negative ? expr_binary(g, OP_SUB, constant(0, 64), number) : number;
}

Value summarise_strtol(Machine *machine, const Value *arguments, Value result)
{
    return parse_integer(machine, arguments, false, result);
}

Value summarise_c23_strtol(Machine *machine, const Value *arguments, Value result)
{
    return parse_integer(machine, arguments, true, result);
}

/* The decimal digits from *at on, which are assumed to stay digits, appended to `number`. */
static Value append_digits(Machine *machine, Value text, uint64_t *at, Value number)
{
    for (Value byte; (byte = text_byte(machine, text, *at)).width && g_ascii_isdigit(byte.bits); ++*at)
        number = append_digit(machine, number, byte, 10);
    return number;
}

static int keep_exponent(Machine *machine, Value text, uint64_t at)
{
    char exponent[8] = "";
    for (size_t i = 0; i + 1 < sizeof exponent && (i <= 1 || g_ascii_isdigit(exponent[i - 1])); i++)
        exponent[i] = keep_byte(machine, text, at + i);
    return (int)g_ascii_strtoll(exponent, NULL, 10);
}

/*
 * The digits may change, but not their number, the sign or the exponent. One multiplication or division gives
 * what libc does while the digits and the power of ten are exact as doubles.
 */
Value summarise_strtod(Machine *machine, const Value *arguments, Value result)
{
    Graph *g = machine->graph;
    unsigned base = 10;
    bool negative;
    uint64_t start = number_start(machine, arguments[0], false, &base, &negative), at = start;
    Value digits = append_digits(machine, arguments[0], &at, constant(0, 64));
    int exponent = 0;
    if (text_byte(machine, arguments[0], at).bits == '.') {
        keep_byte(machine, arguments[0], at);
        uint64_t fraction = ++at;
        digits = append_digits(machine, arguments[0], &at, digits);
        exponent = -(int)(at - fraction);
    }
    if (at == start || at - start > MAX_FLOAT_DIGITS)
        return result;
    if (g_ascii_tolower(keep_byte(machine, arguments[0], at)) == 'e')
        exponent += keep_exponent(machine, arguments[0], at + 1);
    double scale = (negative ? -1 : 1) * pow(10, abs(exponent));
    return expr_with_constant(g, exponent < 0 ? OP_FDIV : OP_FMUL, expr_unary(g, OP_FROM_INT, 64, digits),
                              float_bits(scale, 64));
}

Value summarise_strtof(Machine *machine, const Value *arguments, Value result)
{
    return expr_unary(machine->graph, OP_FRESIZE, 32, summarise_strtod(machine, arguments, result));
}

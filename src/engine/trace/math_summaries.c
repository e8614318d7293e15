/* Function summaries for libm. Inside, each function reduces its argument by branches and tables, which would tie the
 * solver to a sliver of its domain. */
#include "engine/expr/expr_build.h"
#include "engine/trace/call_convention.h"
#include "engine/trace/function_hooks.h"
#include "engine/trace/function_summaries.h"

enum { ROUNDING_SLACK = 16 }; /* units in the last place, between the target's libm and ours */

void math_arguments(Machine *machine, Value arguments[4])
{
    const Arch *arch = machine->arch;
    for (unsigned i = 0; i < 2; i++) {
        arguments[i] =
            register_get(machine->graph, &machine->context, arch->float_result + i * arch->float_register_bytes, 64);
        arguments[2 + i] = call_argument(machine, i);
    }
}

/* The function of the arguments, as wide as `real`; or else `real`, if that is not what the function gives. */
static Value summarise(Machine *machine, enum math_function function, unsigned bits, const Value *arguments, Value real)
{
    Graph *g = machine->graph;
    const Arch *arch = machine->arch;
    unsigned passed = arch->widens_floats ? 64 : bits;
    Value a = expr_extract(g, arguments[0], 0, passed), b = constant(0, passed);
    if (function >= MATH_FIRST_OF_TWO && arch->packs_floats && bits == 32)
        b = expr_extract(g, arguments[0], 32, 32);
    else if (function >= MATH_FIRST_OF_TWO)
        b = expr_extract(g, arguments[1], 0, passed);
    Value value = expr_make(g, OP_FCALL, passed, a, b, constant(function, 8));
    value = bits < passed ? expr_unary(g, OP_FRESIZE, bits, value) : value;
    uint64_t error = (float_bits(as_float(real.bits, real.width), bits) - value.bits) & width_mask(bits);
    if (MIN(error, -error & width_mask(bits)) > ROUNDING_SLACK)
        return real;
    value = expr_with_constant(g, OP_ADD, value, error);
    value = bits < real.width ? expr_unary(g, OP_FRESIZE, real.width, value) : value;
    return value.bits == real.bits ? value : real;
}

void label_math_result(Machine *machine, const Hook *hook, const Value *arguments)
{
    const Arch *arch = machine->arch;
    unsigned bits = hook->math_bits;
    if (hook->gives_float) {
        Value real = constant(register_bits(&machine->context, arch->float_result), arch->widens_floats ? 64 : bits);
        register_put(&machine->context, arch->float_result, summarise(machine, hook->math, bits, arguments, real));
        return;
    }
    /* Compilers join sin() and cos() of one angle into sincos(), which stores both. */
    for (unsigned i = 0; i < 2; i++) {
        Value real;
        if (memory_load(machine->memory, arguments[2 + i].bits, bits / 8, false, &real))
            memory_label(machine->memory, arguments[2 + i].bits,
                         summarise(machine, i ? MATH_COS : MATH_SIN, bits, arguments, real));
    }
}

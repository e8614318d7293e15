/* Function summaries for the routines by which compilers divide on 32-bit architectures. Each routine loops over the
 * bits. */
#include "engine/expr/expr_build.h"
#include "engine/trace/call_convention.h"
#include "engine/trace/function_summaries.h"

static Value on_words(Machine *machine, enum op op, const Value *arguments)
{
    Graph *g = machine->graph;
    return expr_binary(g, op, expr_extract(g, arguments[0], 0, 32), expr_extract(g, arguments[1], 0, 32));
}

static Value pair(Machine *machine, const Value *words)
{
    Graph *g = machine->graph;
    bool big_endian = machine->arch->architecture->big_endian;
    return expr_concat(g, expr_extract(g, words[!big_endian], 0, 32), expr_extract(g, words[big_endian], 0, 32));
}

static Value on_pairs(Machine *machine, enum op op, const Value *arguments)
{
    return expr_binary(machine->graph, op, pair(machine, arguments), pair(machine, arguments + 2));
}

static enum op remainder_of(enum op division)
{
    return division == OP_UDIV ? OP_UREM : OP_SREM;
}

Value summarise_division(Machine *machine, enum division kind, enum op op, const Value *arguments)
{
    switch (kind) {
    case DIVISION_OF_WORDS:
        return on_words(machine, op, arguments);
    case DIVISION_OF_WORDS_WITH_REMAINDER:
        return expr_concat(machine->graph, on_words(machine, remainder_of(op), arguments),
                           on_words(machine, op, arguments));
    case DIVISION_OF_PAIRS_WITH_REMAINDER:
        call_label_pair(machine, machine->arch->arguments[2], machine->arch->arguments[3],
                        on_pairs(machine, remainder_of(op), arguments));
        return on_pairs(machine, op, arguments);
    default:
        return on_pairs(machine, op, arguments);
    }
}

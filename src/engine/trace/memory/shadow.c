#include "engine/trace/memory/shadow.h"

#include "engine/expr/expr_build.h"

Value shadow_read(Graph *graph, const Shadow *shadow, uint64_t bits, unsigned size)
{
    Value whole = {0};
    for (unsigned start = 0, end; start < size; start = end) {
        Shadow first = shadow[start];
        for (end = start + 1;
             end < size && shadow[end] == (first ? first + (end - start) : 0) && (!first || shadow[end] & 7);)
            end++;
        unsigned width = 8 * (end - start);
        Value piece = constant(bits >> 8 * start, width);
        if (first) {
            Value symbolic = expr_extract(graph, graph_value(graph, first >> 3), 8 * (first & 7), width);
            /* Code that ran outside the interpreter may have changed the bytes. */
            piece = symbolic.bits == piece.bits ? symbolic : piece;
        }
        whole = start ? expr_concat(graph, piece, whole) : piece;
    }
    return whole;
}

void shadow_write_sparsely(const Graph *graph, Shadow *shadow, Value value)
{
    enum op op = value_op(graph, value);
    if (op == OP_ZEXT || op == OP_CONCAT) {
        Value low = value_arg(graph, value, op == OP_CONCAT);
        Value high = op == OP_CONCAT ? value_arg(graph, value, 0) : constant(0, value.width - low.width);
        if (low.width % 8 == 0 && !(low.node && high.node)) {
            shadow_write_sparsely(graph, shadow, low);
            shadow_write_sparsely(graph, shadow + low.width / 8, high);
            return;
        }
    }
    shadow_write(shadow, value);
}

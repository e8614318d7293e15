#include "engine/describe/recorded_trace.h"

#include <inttypes.h>

#include "engine/expr/offsets.h"
#include "engine/trace/machine.h"

enum { RECENT_BLOCKS = 1024, LONGEST_BLOCK = 512, SHOWN_BYTES = 32, MAX_NODES_SEARCHED = 100000 };
enum { LONGEST_VARIABLE = 128 << 10 }; /* that Linux passes to a program */

typedef struct {
    RecordedTrace *recorded;
    const Side *side;
    Place block;    /* 0 between two */
    GArray *places; /* of the block, if this is its first run */
    NodeId nodes;
    unsigned events;
} Recorder;

static void append_origin(GString *text, const Graph *graph, const NodeId *nodes, size_t count)
{
    g_autoptr(GArray) offsets = offsets_read_by(graph, nodes, count, MAX_NODES_SEARCHED);
    g_autofree char *list = offsets_text(offsets);
    if (offsets->len)
        g_string_append_printf(text, " (from input bytes %s)", list);
}

static char character_at(Machine *machine, uint64_t address)
{
    Value byte;
    return (char)(memory_load(machine->memory, address, 1, true, &byte) ? byte.bits : 0);
}

/* The arguments end where the environment begins, so even a pointer to a file's name can lead into it. */
static bool is_in_environment(Machine *machine, uint64_t address)
{
    uint64_t start = address;
    while (address - start < LONGEST_VARIABLE && character_at(machine, start - 1))
        start--;
    g_autoptr(GString) name = g_string_new(NULL);
    for (char next; name->len < LONGEST_VARIABLE && (next = character_at(machine, start + name->len));) {
        if (next == '=')
            return g_environ_getenv(machine->tracer->launcher->target->env, name->str) != NULL;
        g_string_append_c(name, next);
    }
    return false;
}

static void append_memory(GString *text, Machine *machine, uint64_t address)
{
    NodeId nodes[SHOWN_BYTES];
    char characters[SHOWN_BYTES + 1] = "";
    size_t size = 0, symbolic = 0;
    for (Value byte; size < SHOWN_BYTES && memory_load(machine->memory, address + size, 1, true, &byte); size++) {
        if ((size == 0 || !character_at(machine, address + size - 1)) && is_in_environment(machine, address + size))
            break;
        g_string_append_printf(text, "%s%02x", size ? "" : " -> ", (unsigned)byte.bits);
        characters[size] = g_ascii_isprint(byte.bits) ? (char)byte.bits : '.';
        if (byte.node)
            nodes[symbolic++] = byte.node;
    }
    if (size)
        g_string_append_printf(text, " |%s|", characters);
    append_origin(text, machine->graph, nodes, symbolic);
}

static char *describe_registers(Machine *machine)
{
    GString *text = g_string_new(NULL);
    const Arch *arch = machine->arch;
    for (size_t i = 0; arch->registers[i].name; i++) {
        Value value = register_get(machine->graph, &machine->context, arch->registers[i].offset,
                                   8 * arch->architecture->word_bytes);
        g_string_append_printf(text, "%s = %#" PRIx64, arch->registers[i].name, value.bits);
        append_origin(text, machine->graph, &value.node, value.node != 0);
        const Mapping *mapping = maps_find(machine->memory->maps, value.bits);
        if (mapping && mapping->readable)
            append_memory(text, machine, value.bits);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, false);
}

static void enter_block(Recorder *recorder, const Instruction *instruction)
{
    RecordedTrace *recorded = recorder->recorded;
    recorder->block = instruction->place;
    recorder->places = NULL;
    if (!g_hash_table_contains(recorded->blocks, GSIZE_TO_POINTER(recorder->block))) {
        recorder->places = g_array_new(false, false, sizeof(Place));
        g_hash_table_insert(recorded->blocks, GSIZE_TO_POINTER(recorder->block), recorder->places);
    }
    if (recorded->recent->len == 2 * RECENT_BLOCKS)
        g_array_remove_range(recorded->recent, 0, RECENT_BLOCKS);
    if (!instruction->in_runtime || instruction->place >> 48 == recorder->side->place >> 48)
        g_array_append_val(recorded->recent, recorder->block);
}

static void observe(Machine *machine, const Instruction *instruction, void *data)
{
    Recorder *recorder = data;
    RecordedTrace *recorded = recorder->recorded;
    const Trace *trace = machine->trace;
    if (recorded->index >= 0 || !instruction->place)
        return;
    if (!recorder->block)
        enter_block(recorder, instruction);
    if (recorder->places && recorder->places->len < LONGEST_BLOCK)
        g_array_append_val(recorder->places, instruction->place);
    if (machine->graph->count > recorder->nodes)
        g_array_append_vals(recorded->origins,
                            &(NodeOrigin){instruction->place, recorder->block, machine->graph->count}, 1);
    recorder->nodes = machine->graph->count;
    if (instruction->code->flow != FLOW_NEXT || machine->context.pc != instruction->address + instruction->code->length)
        recorder->block = 0;
    for (; recorder->events < trace->events->len && recorded->index < 0; recorder->events++) {
        const Event *event = trace_event(trace, recorder->events);
        if (side_is_decided_by(recorder->side, trace, event)) {
            recorded->index = (int)recorder->events;
            recorded->registers = describe_registers(machine);
        }
    }
}

RecordedTrace *recorded_trace_new(Tracer *tracer, GBytes *input, const Side *side, double deadline, GError **error)
{
    g_autoptr(RecordedTrace) recorded = g_new(RecordedTrace, 1);
    *recorded = (RecordedTrace){.index = -1,
                                .origins = g_array_new(false, false, sizeof(NodeOrigin)),
                                .blocks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                                .recent = g_array_new(false, false, sizeof(Place))};
    Recorder recorder = {.recorded = recorded, .side = side};
    TraceOptions options = {.deadline = deadline, .observer = observe, .observer_data = &recorder};
    recorded->trace = tracer_run(tracer, input, &options, error);
    return recorded->trace ? g_steal_pointer(&recorded) : NULL;
}

void recorded_trace_free(RecordedTrace *recorded)
{
    if (!recorded)
        return;
    trace_free(recorded->trace);
    g_array_unref(recorded->origins);
    g_hash_table_unref(recorded->blocks);
    g_array_unref(recorded->recent);
    g_free(recorded->registers);
    g_free(recorded);
}

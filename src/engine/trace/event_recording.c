#include "engine/trace/event_recording.h"

#include "common/base/lists.h"
#include "engine/expr/expr_build.h"

enum { SAMPLES_OF_A_SIDE = 4 };

static guint hash_site(gconstpointer data)
{
    const Site *site = data;
    return (guint)(site->place * 31 + site->caller);
}

static gboolean sites_equal(gconstpointer a, gconstpointer b)
{
    const Site *x = a, *y = b;
    return x->place == y->place && x->caller == y->caller;
}

GHashTable *site_index_new(void)
{
    return g_hash_table_new_full(hash_site, sites_equal, g_free, NULL);
}

static Place caller_of(const Machine *machine, const Instruction *instruction)
{
    for (unsigned i = machine->frames->len; i-- > 0;) {
        const Instruction *call = g_array_index(machine->frames, Frame, i).call;
        if (!instruction->in_runtime || !call->in_runtime)
            return call->place;
    }
    return 0;
}

static uint32_t find_site(Machine *machine, Instruction *instruction)
{
    GArray *sites = machine->trace->sites;
    Site site = {.place = instruction->place, .caller = caller_of(machine, instruction)};
    if (!instruction->last_site || !sites_equal(&site, &g_array_index(sites, Site, instruction->last_site - 1)))
        instruction->last_site = GPOINTER_TO_UINT(g_hash_table_lookup(machine->sites, &site));
    if (!instruction->last_site) {
        site.in_runtime = instruction->in_runtime;
        for (unsigned side = 0; side < 2; side++)
            site.destinations[side] = instruction->code->flow == FLOW_BRANCH
                                          ? maps_place(machine->memory->maps, machine->decision.destinations[side])
                                          : select_side(site.place, side);
        g_array_append_val(sites, site);
        instruction->last_site = sites->len;
        g_hash_table_insert(machine->sites, g_memdup2(&site, sizeof site), GUINT_TO_POINTER(sites->len));
    }
    return instruction->last_site - 1;
}

void record_assumption(Machine *machine, Value condition)
{
    Event event = {.kind = EVENT_ASSUMPTION, .condition = condition.node};
    if (condition.bits && value_reads_bytes(machine->graph, condition) &&
        !value_is_tentative(machine->graph, condition) && !machine->speculating)
        g_array_append_val(machine->trace->events, event);
}

void record_concretisation(Machine *machine, Value value)
{
    record_assumption(machine, expr_with_constant(machine->graph, OP_EQ, value, value.bits));
}

/* The calls that were made before tracing began, and tail calls, have no frame. */
static Place last_place_of_user(const Machine *machine)
{
    const Instruction *last = NULL;
    each_of (const Instruction, instruction, machine->fetched) {
        if (!instruction->in_runtime && (!last || instruction->last_run > last->last_run) &&
            (instruction->code->flow == FLOW_CALL || instruction->code->flow == FLOW_BRANCH))
            last = instruction;
    }
    return last ? last->place : 0;
}

Place place_for_user(const Machine *machine)
{
    const Instruction *instruction = machine->previous;
    if (instruction && !instruction->in_runtime)
        return instruction->place;
    Place place = instruction ? caller_of(machine, instruction) : 0;
    place = place ? place : last_place_of_user(machine);
    return place ? place : maps_place(machine->trace->maps, machine->context.pc);
}

BlindSpot *record_blind_spot(Machine *machine, enum blind_kind kind, const char *what, Value value)
{
    if (machine->speculating)
        return NULL;
    GArray *spots = machine->trace->blind_spots;
    const Node *node = graph_node(machine->graph, value.node);
    BlindSpot spot = {kind, .place = place_for_user(machine), .first = value.node ? node->first : UINT32_MAX,
                      .last = value.node ? node->last : 0};
    unsigned of_kind = 0;
    for (unsigned i = 0; i < spots->len; i++) {
        BlindSpot *known = &g_array_index(spots, BlindSpot, i);
        of_kind += known->kind == kind;
        if (known->kind == kind && known->place == spot.place) {
            known->first = MIN(known->first, spot.first);
            known->last = MAX(known->last, spot.last);
            return NULL;
        }
    }
    if (of_kind == TRACE_MAX_BLIND_SPOTS)
        return NULL;
    spot.what = g_intern_string(what);
    g_array_append_val(spots, spot);
    return &g_array_index(spots, BlindSpot, spots->len - 1);
}

void record_blind_instruction(Machine *machine, Value value)
{
    const Instruction *instruction = machine->previous;
    if (!value_reads_bytes(machine->graph, value))
        return;
    BlindSpot *spot = record_blind_spot(machine, BLIND_INSTRUCTION, "an unknown instruction", value);
    g_autofree char *text = spot ? arch_disassemble(machine->arch, instruction->code->bytes, ARCH_MAX_INSTRUCTION_BYTES,
                                                    instruction->address & ~ARCH_SECOND_HALF, &(unsigned){0})
                                 : NULL;
    g_autofree char *what = text ? g_strdup_printf("the instruction %.*s", (int)strcspn(text, " "), text) : NULL;
    if (what)
        spot->what = g_intern_string(what);
}

Place bypassed_side(const Machine *machine, const Instruction *instruction)
{
    GHashTable *bypassed = machine->tracer->bypassed;
    return bypassed ? GPOINTER_TO_SIZE(g_hash_table_lookup(bypassed, GSIZE_TO_POINTER(instruction->place))) : 0;
}

void record_event(Machine *machine, Instruction *instruction, Event event)
{
    if (event.bypassed)
        machine->last_bypass = machine->trace->instructions;
    event.site = find_site(machine, instruction);
    event.execution = instruction->executions;
    Site *site = &g_array_index(machine->trace->sites, Site, event.site);
    site->passes_taken += event.side;
    site->side_changes += site->passes > 0 && event.side != site->last_side;
    site->last_side = event.side;
    uint32_t offset = graph_node(machine->graph, event.condition)->first;
    event.entry = site->passes > 0 && offset == site->last_offset ? (uint8_t)MIN(site->last_entry + 1, UINT8_MAX) : 0;
    site->last_offset = offset;
    site->last_entry = event.entry;
    event.pass = ++site->passes;
    g_array_append_val(machine->trace->events, event);
}

void record_sample(Machine *machine, Instruction *instruction, Event event)
{
    if (instruction->samples[event.side] == SAMPLES_OF_A_SIDE || !event.condition)
        return;
    instruction->samples[event.side]++;
    event.sampled = true;
    record_event(machine, instruction, event);
}

static NodeId select_condition(Graph *graph, Value holds)
{
    return expr_as_observed(graph, expr_extract(graph, holds, 0, 1)).node;
}

static bool may_test_checksum(const Graph *graph, NodeId condition)
{
    const Node *node = graph_node(graph, condition),
               *test = node->op == OP_NOT ? graph_node(graph, node->arg[0]) : node;
    return (test->op == OP_EQ || test->op == OP_AND) && node->first < node->last && !node->tentative;
}

Value record_select(Machine *machine, Instruction *instruction, Value holds)
{
    if (instruction->in_runtime)
        return holds;
    Event event = {.kind = EVENT_SELECT, .side = holds.bits & 1, .merged = true};
    bool seeks_guards = machine->tracer->notes_selects;
    if (seeks_guards || instruction->samples[event.side] < SAMPLES_OF_A_SIDE)
        event.condition = select_condition(machine->graph, holds);
    if (!event.condition)
        return holds;
    Place wanted = seeks_guards ? bypassed_side(machine, instruction) : 0;
    event.merged = !wanted;
    event.bypassed = wanted && wanted != select_side(instruction->place, event.side);
    if (!machine->speculating) {
        instruction->destinations[event.side] = select_side(instruction->address, event.side);
        if (wanted || (seeks_guards && may_test_checksum(machine->graph, event.condition)))
            record_event(machine, instruction, event);
        else
            record_sample(machine, instruction, event);
    }
    return wanted ? constant(wanted == select_side(instruction->place, true), holds.width) : holds;
}

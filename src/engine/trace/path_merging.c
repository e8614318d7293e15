#include "engine/trace/path_merging.h"

#include "engine/expr/expr_build.h"
#include "engine/trace/code_cache.h"
#include "engine/trace/event_recording.h"
#include "engine/trace/execute.h"

enum { MAX_STEPS = 160, MAX_CONCRETE_STEPS = 4000, MAX_FORKS = 5, MAX_FAILED_SEARCHES = 3, WHOLE = 1 << 20 };

typedef struct {
    uint64_t pc, sp;
} Point;

typedef struct {
    Point point; /* a pc of 0 for none */
    unsigned failures;
} KnownJoin;

/* One way from the branch to the join. */
typedef struct {
    Value condition;
    Context context;
    GArray *stores; /* of StoredValue, with their final values */
} Outcome;

/* A path being tried. Its share of WHOLE halves at each fork. */
typedef struct {
    Value condition;
    unsigned share, steps, concrete_steps, forks;
    bool real;
    bool crossed; /* it began on the other side of the branch */
} Path;

struct Merger {
    Place unmerged_branch;
    GHashTable *joins; /* branch, side and frame -> KnownJoin */
    Point join;        /* of the region being tried or run */
    bool pending;
    /* Of StoredValue: what to put in place at the join. A register's address is its offset. */
    GArray *registers, *memory;

    Point trail[MAX_STEPS + 1]; /* of the current path, which may not loop */
    /* While the join is sought: the real path, and how much of all paths passes each of its points. */
    Point real[MAX_STEPS];
    unsigned passing[MAX_STEPS], real_length;
    bool joined[MAX_STEPS]; /* by a path from the other side */
    /* Once the join is known: the paths that reach it, and their share of WHOLE. */
    GArray *outcomes;
    unsigned arrived;
};

static void outcome_clear(gpointer outcome)
{
    g_array_unref(((Outcome *)outcome)->stores);
}

Merger *merger_new(Place unmerged_branch)
{
    Merger *merger = g_new0(Merger, 1);
    merger->unmerged_branch = unmerged_branch;
    merger->joins = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    merger->registers = g_array_new(false, false, sizeof(StoredValue));
    merger->memory = g_array_new(false, false, sizeof(StoredValue));
    merger->outcomes = g_array_new(false, false, sizeof(Outcome));
    g_array_set_clear_func(merger->outcomes, outcome_clear);
    return merger;
}

void merger_free(Merger *merger)
{
    if (!merger)
        return;
    g_hash_table_unref(merger->joins);
    g_array_unref(merger->registers);
    g_array_unref(merger->memory);
    g_array_unref(merger->outcomes);
    g_free(merger);
}

static Point here(const Machine *machine)
{
    return (Point){machine->context.pc, machine_sp(machine)};
}

static unsigned find_point(const Point *points, unsigned count, Point point)
{
    unsigned i = 0;
    while (i < count && (points[i].pc != point.pc || points[i].sp != point.sp))
        i++;
    return i;
}

static void note_passing(Merger *merger, const Path *path, Point point)
{
    if (path->real) {
        merger->passing[merger->real_length] = 0;
        merger->joined[merger->real_length] = false;
        merger->real[merger->real_length++] = point;
    }
    unsigned at = find_point(merger->real, merger->real_length, point);
    if (at < merger->real_length) {
        merger->passing[at] += path->share;
        merger->joined[at] |= path->crossed;
    }
}

static void note_outcome(Machine *machine, const Path *path)
{
    Outcome outcome = {path->condition, machine->context, memory_journalled_stores(machine->memory)};
    g_array_append_val(machine->merger->outcomes, outcome);
    machine->merger->arrived += path->share;
}

/* Returns whether the path goes on from this point. */
static bool visit(Machine *machine, Path *path)
{
    Merger *merger = machine->merger;
    Point point = here(machine);
    if (machine->context.concrete_call.hook)
        return ++path->concrete_steps < MAX_CONCRETE_STEPS;
    if (find_point(&merger->join, 1, point) == 0) {
        if (path->real || merger->outcomes->len > 0)
            note_outcome(machine, path);
        return false;
    }
    if (path->steps == MAX_STEPS || find_point(merger->trail, path->steps, point) < path->steps)
        return false;
    if (!merger->join.pc)
        note_passing(merger, path, point);
    /* Hooks are called again and again from one frame, which is no loop. */
    bool hook = g_hash_table_contains(machine->hooks, GSIZE_TO_POINTER(point.pc));
    merger->trail[path->steps++] = hook ? (Point){0} : point;
    return true;
}

static void fork_paths(Machine *machine, Path path);

static void follow(Machine *machine, Path path)
{
    while (visit(machine, &path)) {
        Instruction *instruction = code_cache_fetch(machine);
        if (!instruction || instruction->place == machine->merger->unmerged_branch ||
            !execute_instruction(machine, instruction))
            return;
        if (!value_reads_bytes(machine->graph, machine->decision.condition))
            continue;
        if (instruction->code->flow == FLOW_BRANCH)
            fork_paths(machine, path);
        return;
    }
}

/* Tries both sides of the branch just made, the one that the real values chose first, and restores the machine. */
static void fork_paths(Machine *machine, Path path)
{
    Graph *g = machine->graph;
    Decision decision = machine->decision;
    Context start = machine->context;
    unsigned stores = machine->memory->journal->len;
    Value before = path.condition, taken = expr_as_observed(g, decision.condition);
    path.share /= 2;
    path.forks++;
    for (unsigned other = 0; other < (path.forks > MAX_FORKS ? 1 : 2); other++) {
        path.condition = expr_binary(g, OP_AND, before, other ? expr_not(g, taken) : taken);
        path.real &= !other;
        path.crossed |= other && path.forks == 1;
        machine->context.pc = decision.destinations[decision.condition.bits ^ other];
        follow(machine, path);
        memory_roll_back(machine->memory, stores);
        machine->context = start;
    }
    machine->decision = decision;
}

static void try_paths(Machine *machine, const Instruction *branch)
{
    machine->merger->trail[0] = (Point){branch->address, machine_sp(machine)};
    fork_paths(machine, (Path){.condition = constant(1, 1), .share = WHOLE, .steps = 1, .real = true});
}

/* The first point of the real path that the most other paths reach too. */
static Point find_join(Machine *machine, const Instruction *branch)
{
    Merger *merger = machine->merger;
    Point join = merger->join = (Point){0};
    merger->real_length = 0;
    try_paths(machine, branch);
    for (unsigned i = 0, most = 0; i < merger->real_length; i++) {
        if (merger->joined[i] && merger->passing[i] > most) {
            most = merger->passing[i];
            join = merger->real[i];
        }
    }
    return join;
}

static KnownJoin *known_join(Machine *machine, const Instruction *branch)
{
    const GArray *frames = machine->frames;
    uint64_t identity[] = {branch->address, machine->context.pc, machine_sp(machine),
                           frames->len ? g_array_index(frames, Frame, frames->len - 1).call->address : 0};
    g_autoptr(GBytes) key = g_bytes_new(identity, sizeof identity);
    KnownJoin *known = g_hash_table_lookup(machine->merger->joins, key);
    if (!known) {
        known = g_new0(KnownJoin, 1);
        g_hash_table_insert(machine->merger->joins, g_bytes_ref(key), known);
    }
    return known;
}

static bool gather_outcomes(Machine *machine, const Instruction *branch, Point join)
{
    Merger *merger = machine->merger;
    g_array_set_size(merger->outcomes, 0);
    merger->arrived = 0;
    merger->join = join;
    if (join.pc)
        try_paths(machine, branch);
    return merger->outcomes->len > 1;
}

/* The join is usually where it was last time, but not on a loop's last pass. */
static bool find_outcomes(Machine *machine, const Instruction *branch)
{
    KnownJoin *known = known_join(machine, branch);
    if (gather_outcomes(machine, branch, known->point))
        return true;
    if (known->failures >= MAX_FAILED_SEARCHES)
        return false;
    known->point = find_join(machine, branch);
    bool found = gather_outcomes(machine, branch, known->point);
    known->failures += !found;
    return found;
}

static const Outcome *outcome_at(const Merger *merger, unsigned index)
{
    return &g_array_index(merger->outcomes, Outcome, index);
}

static void join_registers(Machine *machine)
{
    Merger *merger = machine->merger;
    const Arch *arch = machine->arch;
    const Context *real = &outcome_at(merger, 0)->context;
    for (unsigned offset = 0; offset < arch->state_bytes; offset += 8) {
        StoredValue cell = {offset, register_get(machine->graph, real, offset, 64)};
        for (unsigned i = 1; i < merger->outcomes->len; i++) {
            const Outcome *other = outcome_at(merger, i);
            /* Lazy flags mean something only beside their own operation. */
            if (arch->role(offset) != REGISTER_FLAGS ||
                register_bits(&other->context, arch->flags_operation) == register_bits(real, arch->flags_operation))
                cell.value = expr_ite(machine->graph, other->condition,
                                      register_get(machine->graph, &other->context, offset, 64), cell.value);
        }
        if (cell.value.node)
            g_array_append_val(merger->registers, cell);
    }
}

static void join_memory(Machine *machine)
{
    Merger *merger = machine->merger;
    for (unsigned i = 0; i < merger->outcomes->len; i++)
        g_array_append_vals(merger->memory, outcome_at(merger, i)->stores->data, outcome_at(merger, i)->stores->len);
    for (unsigned i = 0; i < merger->outcomes->len; i++) {
        const Outcome *outcome = outcome_at(merger, i);
        for (unsigned s = 0; s < outcome->stores->len; s++)
            memory_store(machine->memory, g_array_index(outcome->stores, StoredValue, s).address,
                         g_array_index(outcome->stores, StoredValue, s).value);
        for (unsigned c = 0; c < merger->memory->len; c++) {
            StoredValue *cell = &g_array_index(merger->memory, StoredValue, c);
            Value held = cell->value;
            memory_load(machine->memory, cell->address, held.width / 8u, true, &held);
            cell->value = i == 0 ? held : expr_ite(machine->graph, outcome->condition, held, cell->value);
        }
        memory_roll_back(machine->memory, 0);
    }
}

static Value any_outcome(Machine *machine)
{
    Value any = constant(machine->merger->arrived == WHOLE, 1);
    for (unsigned i = 0; i < machine->merger->outcomes->len; i++)
        any = expr_binary(machine->graph, OP_OR, any, outcome_at(machine->merger, i)->condition);
    return any;
}

bool merger_covers(Machine *machine, const Instruction *instruction)
{
    Merger *merger = machine->merger;
    if (!value_reads_bytes(machine->graph, machine->decision.condition))
        return false;
    if (merger->pending || instruction->code->flow != FLOW_BRANCH || instruction->place == merger->unmerged_branch ||
        instruction->in_runtime)
        return merger->pending;

    GArray *outer = memory_begin_journal(machine->memory);
    machine->speculating = true;
    merger->pending = find_outcomes(machine, instruction);
    if (merger->pending) {
        join_registers(machine);
        join_memory(machine);
    }
    machine->speculating = false;
    memory_end_journal(machine->memory, outer);
    if (merger->pending)
        record_assumption(machine, any_outcome(machine));
    return merger->pending;
}

void merger_arrive(Machine *machine)
{
    Merger *merger = machine->merger;
    if (!merger->pending || machine->context.concrete_call.hook || find_point(&merger->join, 1, here(machine)) != 0)
        return;
    /* Only expressions change: a value that the real run did not reach is never put in place. */
    for (unsigned i = 0; i < merger->registers->len; i++) {
        const StoredValue *cell = &g_array_index(merger->registers, StoredValue, i);
        if (register_bits(&machine->context, (unsigned)cell->address) == cell->value.bits)
            register_put(&machine->context, (unsigned)cell->address, cell->value);
    }
    for (unsigned i = 0; i < merger->memory->len; i++) {
        const StoredValue *cell = &g_array_index(merger->memory, StoredValue, i);
        memory_label_if_held(machine->memory, cell->address, cell->value);
    }
    g_array_set_size(merger->registers, 0);
    g_array_set_size(merger->memory, 0);
    merger->pending = false;
}

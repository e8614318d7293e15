#include "engine/aim/aim.h"

#include <inttypes.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "engine/aim/aim_goals.h"
#include "engine/elf/source_lines.h"
#include "engine/process/replay.h"

#define MEASURING_SECONDS 2.0
enum { INDIRECT_COST = 3, MAX_WATCHED_BLOCKS = 256, MAX_WATCHED_GAP = 32 };

typedef struct {
    bool is_reached, is_reported;
    GBytes *input;     /* that reached it, until that is reported; or NULL */
    char *path;        /* of that input; or NULL */
    uint32_t distance; /* as last reported */
} GoalState;

struct Aim {
    Launcher *launcher;
    char *text, **changed_lines;
    Address *address; /* NULL for a patch */
    void (*on_progress)(void *data);
    void *data;

    unsigned modules; /* how many were loaded when the goals were last sought */
    GError *absence;  /* why there are no goals yet */
    GPtrArray *goals;
    GoalState *states;
    unsigned reached;
    GQueue untraced;       /* of GBytes */
    GHashTable *functions; /* the Symbols that hold a goal's places */
    GHashTable *verdicts;  /* Place -> 1 + whether a blocker there is at a goal */

    /* The rest is made only if the first input misses a goal. */
    FlowGraph *graph;
    bool *visited;                            /* by block */
    uint32_t *distances, *function_distances; /* to the goals that are not reached */
    uint32_t best;
    bool has_measured;
    bool is_stale;   /* blocks were visited since the distances were worked out */
    GArray *watched; /* of Place; NULL until it is needed */
};

Aim *aim_new(Launcher *launcher, const char *text, char *const *changed_lines, void (*on_progress)(void *data),
             void *data, GError **error)
{
    Address *address = changed_lines[0] ? NULL : address_parse(text, error);
    if (!changed_lines[0] && !address)
        return NULL;
    Aim *aim = g_new(Aim, 1);
    *aim = (Aim){launcher,
                 g_strdup(text),
                 g_strdupv((char **)changed_lines),
                 address,
                 on_progress,
                 data,
                 .functions = g_hash_table_new(NULL, NULL),
                 .verdicts = g_hash_table_new(NULL, NULL),
                 .best = FLOW_NONE};
    return aim;
}

void aim_free(Aim *aim)
{
    if (!aim)
        return;
    for (unsigned i = 0; aim->goals && i < aim->goals->len; i++) {
        g_bytes_unref(aim->states[i].input);
        g_free(aim->states[i].path);
    }
    g_clear_pointer(&aim->goals, g_ptr_array_unref);
    g_clear_pointer(&aim->watched, g_array_unref);
    g_queue_clear_full(&aim->untraced, (GDestroyNotify)g_bytes_unref);
    g_clear_error(&aim->absence);
    g_hash_table_unref(aim->functions);
    g_hash_table_unref(aim->verdicts);
    flow_graph_free(aim->graph);
    address_free(aim->address);
    g_strfreev(aim->changed_lines);
    g_free(aim->states);
    g_free(aim->visited);
    g_free(aim->distances);
    g_free(aim->function_distances);
    g_free(aim->text);
    g_free(aim);
}

static Module *module_of(const Aim *aim, Place place)
{
    return modules_at(aim->launcher->modules, place);
}

static Place plain(const Aim *aim, Place place)
{
    const Module *module = module_of(aim, place);
    return module ? plain_place(module, place_address(place)) : 0;
}

static uint32_t block_of(const Aim *aim, Place place)
{
    return aim->graph ? flow_graph_find(aim->graph, plain(aim, place)) : FLOW_NONE;
}

/* A Thumb function's symbol has the lowest bit set. */
static const Symbol *function_of(const Aim *aim, Place place)
{
    const Module *module = module_of(aim, place);
    return module ? module_function(module, place_address(place) | module->arch->address_tags) : NULL;
}

static bool is_at_address(const Aim *aim)
{
    return aim->address && !aim->address->function && !aim->address->line;
}

static bool find_goals(Aim *aim, GError **error)
{
    Modules *modules = aim->launcher->modules;
    if (aim->goals || aim->modules == modules->list->len)
        return true;
    bool may_come = false;
    g_clear_error(&aim->absence);
    aim->goals = aim_goals_find(aim->address, aim->text, aim->changed_lines, modules, &may_come, &aim->absence);
    if (!aim->goals && !may_come)
        return aim_check_found(aim, error);
    aim->modules = modules->list->len;
    aim->states = g_new0(GoalState, aim->goals ? aim->goals->len : 0);
    each_of (const Goal, goal, aim->goals)
        for (unsigned i = 0; i < goal->places->len; i++)
            g_hash_table_add(aim->functions, (void *)function_of(aim, g_array_index(goal->places, Place, i)));
    return true;
}

bool aim_check_found(const Aim *aim, GError **error)
{
    if (aim->absence)
        g_propagate_error(error, g_error_copy(aim->absence));
    return !aim->absence;
}

unsigned aim_count_reached(const Aim *aim)
{
    return aim->reached;
}

bool aim_is_reached(const Aim *aim)
{
    return aim->goals && aim->reached == aim->goals->len;
}

uint32_t aim_best_distance(const Aim *aim)
{
    return aim->best;
}

static void compute_distances(Aim *aim)
{
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(uint32_t));
    each_of (const Goal, goal, aim->goals) {
        for (unsigned i = 0; i < goal->places->len && !aim->states[goal_index].is_reached; i++) {
            uint32_t block = block_of(aim, g_array_index(goal->places, Place, i));
            if (block == FLOW_NONE)
                continue;
            /* A run may have ended inside the block, before the goal. */
            aim->visited[block] = false;
            g_array_append_val(blocks, block);
        }
    }
    g_free(aim->distances);
    g_free(aim->function_distances);
    g_clear_pointer(&aim->watched, g_array_unref);
    aim->distances = flow_graph_distances_to(aim->graph, blocks, aim->visited);
    aim->function_distances = flow_graph_function_distances(aim->graph, aim->distances, aim->visited);
    aim->is_stale = false;
    aim->best = FLOW_NONE;
    for (uint32_t block = 0; block < flow_graph_blocks(aim->graph); block++)
        aim->best = aim->visited[block] ? MIN(aim->best, aim->distances[block]) : aim->best;
}

static bool holds_goal(const Aim *aim, const Module *module)
{
    each_of (const Goal, goal, aim->goals)
        if (module_of(aim, g_array_index(goal->places, Place, 0)) == module)
            return true;
    return false;
}

/* A library that has neither a goal nor debug information is taken for the system's. */
static void make_graph(Aim *aim)
{
    double started = seconds_now();
    g_autoptr(GPtrArray) modules = g_ptr_array_new();
    each_of (Module, module, aim->launcher->modules->list)
        if (module->arch && !module->is_runtime &&
            (module_index == 0 || holds_goal(aim, module) || source_debug_information(module)))
            g_ptr_array_add(modules, module);
    aim->graph = flow_graph_new(modules);
    aim->visited = g_new0(bool, flow_graph_blocks(aim->graph) + 1);
    /* An address may lie inside an instruction, where no breakpoint can go. */
    GArray *places = ((Goal *)aim->goals->pdata[0])->places;
    uint32_t block = is_at_address(aim) ? block_of(aim, g_array_index(places, Place, 0)) : FLOW_NONE;
    if (block != FLOW_NONE)
        g_array_index(places, Place, 0) = flow_graph_block(aim->graph, block)->start;
    compute_distances(aim);
    log_debug("the ways to %s lead through %u blocks, read in %.2f s", aim->text, flow_graph_blocks(aim->graph),
              seconds_now() - started);
}

static void reach_goals(Aim *aim, GHashTable *places, GBytes *input, const char *path)
{
    each_of (const Goal, goal, aim->goals) {
        GoalState *state = &aim->states[goal_index];
        for (unsigned i = 0; i < goal->places->len && !state->is_reached; i++) {
            if (!g_hash_table_contains(places, GSIZE_TO_POINTER(g_array_index(goal->places, Place, i))))
                continue;
            *state = (GoalState){true, false, input ? g_bytes_ref(input) : NULL, g_strdup(path), 0};
            aim->reached++;
        }
    }
}

/* What a block may be worth for the state that it sets, though no way leads from it to a goal. */
static uint32_t indirect_cost(const Aim *aim, uint32_t block)
{
    uint32_t function = aim->function_distances[flow_graph_block(aim->graph, block)->function];
    return function == FLOW_NONE ? FLOW_NONE : function + 1 + MIN(function - MIN(function, aim->best), INDIRECT_COST);
}

static uint32_t cost_of_block(const Aim *aim, uint32_t block)
{
    return MIN(aim->distances[block], indirect_cost(aim, block));
}

/* The set has plain Places. Returns the least distance, to the goals that are left, of one that is new. */
static uint32_t note_places(Aim *aim, GHashTable *places, GBytes *input, const char *path)
{
    unsigned reached = aim->reached;
    uint32_t best = aim->best;
    reach_goals(aim, places, input, path);
    if (!aim->graph && !aim_is_reached(aim)) {
        make_graph(aim);
        reach_goals(aim, places, input, path);
    }
    if (aim->graph && aim->reached > reached)
        compute_distances(aim);
    uint32_t nearest = FLOW_NONE;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, places);
    /* No search goes on from an input that crashes, so the way that it took stays open. */
    for (gpointer place; aim->graph && (path || !input) && g_hash_table_iter_next(&iterator, &place, NULL);) {
        uint32_t block = flow_graph_find(aim->graph, GPOINTER_TO_SIZE(place));
        if (block == FLOW_NONE || aim->visited[block])
            continue;
        aim->visited[block] = true;
        aim->is_stale = true;
        aim->best = MIN(aim->best, aim->distances[block]);
        nearest = MIN(nearest, cost_of_block(aim, block));
    }
    if (aim->best < best)
        compute_distances(aim);
    if (aim->reached > reached || aim->best < best)
        aim->on_progress(aim->data);
    return nearest;
}

bool aim_note_trace(Aim *aim, const Trace *trace, const char *path, GError **error)
{
    if (!trace->read_input || aim_is_reached(aim))
        return true;
    if (!find_goals(aim, error) || !aim->goals)
        return aim->modules == aim->launcher->modules->list->len;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < trace->visits->len; i++)
        g_hash_table_add(places, GSIZE_TO_POINTER(plain(aim, g_array_index(trace->visits, Visit, i).place)));
    path = trace->ending == ENDING_CRASHED ? NULL : path ? path : "";
    note_places(aim, places, trace->input, path);
    if (aim->is_stale)
        compute_distances(aim);
    /* A trace lacks what runs before the input is read. */
    if (!aim->has_measured)
        aim_measure(aim, trace->input, path);
    return true;
}

bool aim_note_covered(Aim *aim, GHashTable *covered, GError **error)
{
    if (g_hash_table_size(covered) == 0 || aim_is_reached(aim))
        return true;
    if (!find_goals(aim, error) || !aim->goals)
        return aim->modules == aim->launcher->modules->list->len;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, covered);
    for (gpointer place; g_hash_table_iter_next(&iterator, &place, NULL);)
        g_hash_table_add(places, GSIZE_TO_POINTER(plain(aim, GPOINTER_TO_SIZE(place))));
    note_places(aim, places, NULL, NULL);
    if (aim->is_stale)
        compute_distances(aim);
    return true;
}

/* MAX_WATCHED_GAP for a block that is not worth a breakpoint. */
static unsigned gap_to_best(const Aim *aim, uint32_t block)
{
    if (aim->visited[block] || flow_graph_block(aim->graph, block)->function == FLOW_NONE)
        return MAX_WATCHED_GAP;
    int64_t gap = (int64_t)cost_of_block(aim, block) - (aim->best == FLOW_NONE ? 0 : aim->best);
    return (unsigned)MIN(ABS(gap), MAX_WATCHED_GAP);
}

/* An input that comes closer than all before it must pass new blocks that are about as near as those came. */
static GArray *choose_watched(Aim *aim)
{
    unsigned counts[MAX_WATCHED_GAP + 1] = {0}, left = MAX_WATCHED_BLOCKS;
    for (uint32_t block = 0; block < flow_graph_blocks(aim->graph); block++)
        counts[gap_to_best(aim, block)]++;
    counts[MAX_WATCHED_GAP] = 0;
    for (unsigned gap = 0; gap < MAX_WATCHED_GAP; gap++)
        left -= counts[gap] = MIN(counts[gap], left);
    GArray *watched = g_array_new(false, false, sizeof(Place));
    for (uint32_t block = 0; block < flow_graph_blocks(aim->graph); block++) {
        unsigned *count = &counts[gap_to_best(aim, block)];
        if (*count == 0)
            continue;
        --*count;
        g_array_append_val(watched, flow_graph_block(aim->graph, block)->start);
    }
    each_of (const Goal, goal, aim->goals)
        if (!aim->states[goal_index].is_reached &&
            (!is_at_address(aim) || block_of(aim, g_array_index(goal->places, Place, 0)) != FLOW_NONE))
            g_array_append_vals(watched, goal->places->data, goal->places->len);
    return watched;
}

uint32_t aim_measure(Aim *aim, GBytes *input, const char *path)
{
    if (!aim->graph || aim_is_reached(aim))
        return FLOW_NONE;
    aim->has_measured = true;
    aim->watched = aim->watched ? aim->watched : choose_watched(aim);
    g_autoptr(GHashTable) missed = g_hash_table_new(NULL, NULL), met = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < aim->watched->len; i++)
        g_hash_table_add(missed, GSIZE_TO_POINTER(g_array_index(aim->watched, Place, i)));
    replay_first_visits(aim->launcher, input, missed, seconds_now() + MEASURING_SECONDS, NULL);
    for (unsigned i = 0; i < aim->watched->len; i++) {
        gpointer place = GSIZE_TO_POINTER(g_array_index(aim->watched, Place, i));
        if (!g_hash_table_contains(missed, place))
            g_hash_table_add(met, place);
    }
    unsigned reached = aim->reached;
    uint32_t nearest = note_places(aim, met, input, path);
    if (aim->reached > reached && path)
        g_queue_push_tail(&aim->untraced, g_bytes_ref(input));
    return nearest;
}

bool aim_look_at(Aim *aim, GBytes *input, const char *path)
{
    g_autoptr(GHashTable) nowhere = g_hash_table_new(NULL, NULL);
    if (!aim->goals)
        replay_first_visits(aim->launcher, input, nowhere, seconds_now() + MEASURING_SECONDS, NULL);
    if (!find_goals(aim, NULL))
        return false;
    if (aim->goals && !aim->graph)
        make_graph(aim);
    aim_measure(aim, input, path);
    return true;
}

GBytes *aim_take_untraced(Aim *aim)
{
    return g_queue_pop_head(&aim->untraced);
}

uint32_t aim_distance_if_new(const Aim *aim, Place destination)
{
    uint32_t block = block_of(aim, destination);
    return block == FLOW_NONE || aim->visited[block] ? FLOW_NONE : aim->distances[block];
}

bool aim_leads_on(const Aim *aim, Place destination)
{
    return aim_distance_if_new(aim, destination) != FLOW_NONE;
}

double aim_cost_of_side(const Aim *aim, Place branch, Place destination)
{
    uint32_t block = block_of(aim, branch), direct = aim_distance_if_new(aim, destination);
    return MIN(MIN(direct, block == FLOW_NONE ? FLOW_NONE : indirect_cost(aim, block)), AIM_FAR);
}

typedef struct {
    const Aim *aim;
    bool is_at_goal;
} Frames;

static void compare_frame(const char *function, const char *line, void *data)
{
    Frames *frames = data;
    const Aim *aim = frames->aim;
    each_of (const Goal, goal, aim->goals)
        frames->is_at_goal |=
            goal->source ? g_strcmp0(goal->source, line) == 0 : function_has_name(function, goal->name);
}

bool aim_has_blocker(Aim *aim, const SurveyedBlocker *blocker)
{
    if (aim->address && (!aim->address->function || aim->address->address) && !aim->address->line &&
        address_matches(aim->address, aim->launcher->modules, blocker))
        return true;
    Place place = blocker->in_runtime ? blocker->side.caller : blocker->side.place;
    if (is_at_address(aim) || !module_of(aim, place) || !g_hash_table_contains(aim->functions, function_of(aim, place)))
        return false;
    unsigned verdict = GPOINTER_TO_UINT(g_hash_table_lookup(aim->verdicts, GSIZE_TO_POINTER(place)));
    if (!verdict) {
        Frames frames = {aim, false};
        source_calls_at(module_of(aim, place), place_address(place), compare_frame, &frames);
        g_hash_table_insert(aim->verdicts, GSIZE_TO_POINTER(place), GUINT_TO_POINTER(verdict = 1 + frames.is_at_goal));
    }
    return verdict > 1;
}

static char *describe_block(const Aim *aim, uint32_t block)
{
    Place place = flow_graph_block(aim->graph, block)->last;
    Module *module = module_of(aim, place);
    g_autofree char *function = source_function(module, place_address(place) | module->arch->address_tags);
    g_autofree char *line = source_line(module, place_address(place));
    g_autofree char *file = g_path_get_basename(line ? line : module->path);
    g_autofree char *where = line ? g_strdup(file) : g_strdup_printf("%s+0x%" PRIx64, file, place_address(place));
    return function ? g_strconcat(function, " at ", where, NULL) : g_steal_pointer(&where);
}

/* An input's content is given once, however many goals it has reached. */
static void report_reached(json_object *entry, GoalState *state, GHashTable *given)
{
    g_autoptr(GBytes) input = g_steal_pointer(&state->input);
    json_set_flag(entry, "reached", true);
    json_set_flag(entry, "crashed", input && !state->path);
    json_set_text(entry, "input", state->path && *state->path ? state->path : NULL);
    if (!input || !given)
        return;
    char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, input);
    json_set_text(entry, "digest", digest);
    if (g_hash_table_add(given, digest))
        json_object_object_add(entry, "content", json_from_bytes(input));
}

static uint32_t *distances_from_inputs(const Aim *aim, uint32_t **origins)
{
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t block = 0; block < flow_graph_blocks(aim->graph); block++) {
        if (aim->visited[block])
            g_array_append_val(blocks, block);
    }
    return flow_graph_distances_from(aim->graph, blocks, origins);
}

json_object *aim_take_news(Aim *aim, bool with_content)
{
    json_object *news = json_object_new_object();
    g_autofree uint32_t *origins = NULL;
    g_autofree uint32_t *distances = aim->graph && !aim_is_reached(aim) ? distances_from_inputs(aim, &origins) : NULL;
    g_autoptr(GHashTable) given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    each_of (const Goal, goal, aim->goals) {
        GoalState *state = &aim->states[goal_index];
        uint32_t distance = FLOW_NONE, origin = FLOW_NONE;
        for (unsigned i = 0; i < goal->places->len && distances && !state->is_reached; i++) {
            uint32_t block = block_of(aim, g_array_index(goal->places, Place, i));
            if (block != FLOW_NONE && distances[block] < distance) {
                distance = distances[block];
                origin = origins[block];
            }
        }
        if (state->is_reported && distance >= state->distance)
            continue;
        state->is_reported = true;
        state->distance = distance;
        json_object *entry = json_map(news, goal->name);
        g_autofree char *nearest = origin == FLOW_NONE ? NULL : describe_block(aim, origin);
        if (state->is_reached)
            report_reached(entry, state, with_content ? given : NULL);
        if (nearest) {
            json_set_integer(entry, "distance", distance);
            json_set_text(entry, "nearest", nearest);
        }
    }
    return news;
}

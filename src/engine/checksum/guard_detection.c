/*
 * A conditional jump, move or set, in the program or a library, is a candidate when one of its sides needs nothing but
 * equations, compared inline or through `memcmp` or `strcmp`. The kinds are:
 * - `stored`. The equation: a value computed from several bytes equals a few other bytes, as they are or as digits.
 *   Ruled out if: the value ignores changes of single bytes, has few values, or is only a copy.
 * - `residue`. The equation: a value computed from more bytes than it has equals a constant. Ruled out if: likewise; or
 *   it notices changes only for some inputs, as a test against a mask does; or it is compared with other constants, as
 *   in a switch on a keyword's hash.
 * - `derived`. The equation: two or more bytes equal a "constant" that differs between inputs, as the checksum of
 *   decompressed data does. A few changed inputs are traced to see. Ruled out if: the constant is text, or the bytes
 *   are also used elsewhere, as a size or tag is.
 *
 * A candidate becomes a guard by passing the three checks below. It is dropped after failing them three times. The
 * checks on one input cost about eight of its traces. They are put off while that is more than 4 s and 7% of the
 * campaign's age, unless it has stalled.
 *
 * It must be shown that:
 * - it hides code. How: an input that fails it is traced with and without the branch bypassed. At least 16 instructions
 *   must be new, or reachable only from new ones. This rules out: a mismatch that is only counted.
 * - it can be repaired. How: the solver satisfies it in that input. For a residue it must do so again after a covered
 *   byte was changed, without undoing that change. This rules out: a single block of a cipher.
 * - its bytes mean nothing else. How: in a run that passes it, three quarters of the stored bytes can be changed
 *   without turning another branch, and are not compared again as a key. A residue needs as many such bytes as it has.
 *   This rules out: a row's width, a loop's bound, a hash table's look-up.
 */
#include "engine/checksum/guard_detection.h"

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "engine/blockers/blocker_rank.h"
#include "engine/blockers/code_reach.h"
#include "engine/blockers/survey_cache.h"
#include "engine/checksum/checksum.h"
#include "engine/checksum/checksum_repair.h"
#include "engine/expr/expr_print.h"
#include "engine/trace/divergence.h"

enum {
    INSPECTED_PASSES = 4,
    MAX_TRIALS = 3,
    MAX_BREAKS = 6,
    /* Different constants that make a checksum: any, and those that the module does not hold. */
    ENOUGH_CONSTANTS = 4,
    ENOUGH_COMPUTED_CONSTANTS = 2,
    LEAST_TELLING_BYTES = 4,
    LEAST_HIDDEN_INSTRUCTIONS = 16, /* more than a block with its edge counter, and less than a further check */
};
#define TRIAL_SECONDS 1.0
#define PROBED_SECONDS 0.25 /* of a trace; a slower one is not worth repeating for a guess */
#define TRACES_IN_TRIALS 8  /* about what the trials on one input cost */
#define STATE_FILE "guards.json"

struct GuardDetector {
    Engine *engine;
    Modules *modules;
    const char *cache;
    GPtrArray *guards;
    GHashTable *bypassed;    /* the guards that trials bypass, by Place */
    GHashTable *excluded;    /* the guards that are not to be bypassed */
    json_object *candidates; /* by key: `trials` that failed, `probed`, and the `constants` seen for each caller */
    json_object *postponed;  /* the hash of an input -> the seconds that its trials may take */
};

bool guard_add_to_bypassed(const Guard *guard, Modules *modules, GHashTable *bypassed)
{
    Side side;
    if (!guard->branch->module || !modules_open(modules, guard->branch->module) ||
        !side_from_key(guard->branch->key, modules, &side))
        return false;
    g_hash_table_insert(bypassed, GSIZE_TO_POINTER(side.place), GSIZE_TO_POINTER(side.destination));
    return true;
}

static void load(GuardDetector *detector, const char *const *excluded)
{
    g_autofree char *path = survey_cache_companion(detector->cache, STATE_FILE);
    g_autoptr(json_object) saved = json_object_from_file(path);
    json_object *guards = json_object_object_get(saved, "guards"),
                *candidates = json_object_object_get(saved, "suspects");
    if (!json_object_is_type(guards, json_type_array) || !json_object_is_type(candidates, json_type_object))
        return;
    detector->candidates = json_object_get(candidates);
    detector->postponed = json_object_get(json_map(saved, "postponed"));
    for (size_t i = 0; i < json_object_array_length(guards); i++) {
        g_autoptr(Guard) guard = guard_from_json(json_object_array_get_idx(guards, i));
        if (guard && guard_add_to_bypassed(guard, detector->modules,
                                           g_strv_contains(excluded, guard->branch->key) ? detector->excluded
                                                                                         : detector->bypassed))
            g_ptr_array_add(detector->guards, g_steal_pointer(&guard));
    }
}

bool guard_detector_save(const GuardDetector *detector, GError **error)
{
    g_autoptr(json_object) saved = json_object_new_object();
    json_object_object_add(saved, "guards", guards_to_json(detector->guards));
    json_object_object_add(saved, "suspects", json_object_get(detector->candidates));
    json_object_object_add(saved, "postponed", json_object_get(detector->postponed));
    g_autofree char *path = survey_cache_companion(detector->cache, STATE_FILE), *directory = g_path_get_dirname(path);
    return make_directory(directory, 0700, error) &&
           g_file_set_contents_full(path, json_line(saved), -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

GuardDetector *guard_detector_new(Engine *engine, const char *cache, char *const *excluded)
{
    GuardDetector *detector = g_new(GuardDetector, 1);
    *detector = (GuardDetector){engine,
                                engine->launcher->modules,
                                cache,
                                .guards = g_ptr_array_new_with_free_func((GDestroyNotify)guard_free),
                                .bypassed = g_hash_table_new(NULL, NULL),
                                .excluded = g_hash_table_new(NULL, NULL)};
    if (cache)
        load(detector, (const char *const *)excluded);
    if (!detector->candidates) {
        detector->candidates = json_object_new_object();
        detector->postponed = json_object_new_object();
    }
    return detector;
}

void guard_detector_free(GuardDetector *detector)
{
    if (!detector)
        return;
    g_ptr_array_unref(detector->guards);
    g_hash_table_unref(detector->bypassed);
    g_hash_table_unref(detector->excluded);
    json_object_put(detector->candidates);
    json_object_put(detector->postponed);
    g_free(detector);
}

const GPtrArray *guard_detector_guards(const GuardDetector *detector)
{
    return detector->guards;
}

bool guard_detector_postpone(GuardDetector *detector, const Trace *trace, const char *hash, double affordable)
{
    double seconds = TRACES_IN_TRIALS * trace->total_seconds;
    bool postpones = seconds > affordable && !json_member(detector->postponed, hash);
    if (postpones)
        json_set_number(detector->postponed, hash, seconds);
    else
        json_object_object_del(detector->postponed, hash);
    return postpones;
}

bool guard_detector_awaits(const GuardDetector *detector, const char *hash, double affordable)
{
    return json_member(detector->postponed, hash) && json_number(detector->postponed, hash) <= affordable;
}

double guard_detector_cheapest_postponed(const GuardDetector *detector)
{
    double least = 0;
    json_object_object_foreach (detector->postponed, hash, seconds)
        least = least > 0 ? MIN(least, json_object_get_double(seconds)) : json_number(detector->postponed, hash);
    return least;
}

static json_object *member_object(json_object *parent, const char *key)
{
    if (!json_object_is_type(json_object_object_get(parent, key), json_type_object))
        json_object_object_add(parent, key, json_object_new_object());
    return json_object_object_get(parent, key);
}

/* Data that is decoded through branches alone leaves its checksum looking like a constant. */
static bool constant_varies(const GuardDetector *detector, json_object *candidate, const Site *site, GBytes *expected)
{
    g_autofree char *caller = g_strdup_printf("%" G_GINT64_MODIFIER "x", place_address(site->caller));
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, expected);
    json_object *seen = member_object(member_object(candidate, "constants"), caller);
    if (json_object_object_length(seen) < ENOUGH_CONSTANTS)
        json_object_object_add(seen, hash, NULL);
    int count = json_object_object_length(seen);
    if (count < ENOUGH_COMPUTED_CONSTANTS || count >= ENOUGH_CONSTANTS)
        return count >= ENOUGH_CONSTANTS;
    size_t size;
    const void *bytes = g_bytes_get_data(expected, &size);
    GMappedFile *file = modules_at(detector->modules, site->place)->file;
    return size >= LEAST_TELLING_BYTES &&
           !memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), bytes, LEAST_TELLING_BYTES);
}

static GBytes *with_flipped_bits(GBytes *input, uint32_t offset, unsigned bits)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    uint8_t *changed = g_memdup2(bytes, size);
    changed[offset] ^= (uint8_t)bits;
    return g_bytes_new_take(changed, size);
}

/* This runs once for each candidate, rather than wait for the fuzzer. It changes bytes near the stored ones, and at the
 * start. */
static bool probes_vary_constant(const GuardDetector *detector, json_object *candidate, const Trace *trace,
                                 unsigned index, const GArray *stored)
{
    json_set_flag(candidate, "probed", true);
    uint32_t first = offsets_at(stored, 0), last = offsets_at(stored, stored->len - 1);
    const uint32_t offsets[] = {first - 1, first - 2, first - 3, first / 2, first / 8, last + 3, last + 6, last + 9};
    bool varies = false;
    tracer_bypass(detector->engine->tracer, detector->bypassed);
    for (size_t i = 0; i < G_N_ELEMENTS(offsets) && !varies && trace->seconds < PROBED_SECONDS; i++) {
        if (offsets[i] >= g_bytes_get_size(trace->input))
            continue;
        g_autoptr(GBytes) input = with_flipped_bits(trace->input, offsets[i], 1u << i % 3);
        g_autoptr(Trace) probe = engine_trace(detector->engine, input, TRIAL_SECONDS, 0, NULL);
        int same = probe ? find_counterpart(trace, index, probe) : -1;
        g_autoptr(Checksum) checksum = same >= 0 ? checksum_at(probe, (unsigned)same) : NULL;
        varies = checksum && checksum->kind == CHECKSUM_DERIVED &&
                 constant_varies(detector, candidate, trace_site(probe, trace_event(probe, (unsigned)same)),
                                 checksum->expected);
    }
    tracer_bypass(detector->engine->tracer, NULL);
    return varies;
}

/* Whether bypassing the branch, beside the known guards, lets the input at code that it does not run otherwise. */
static bool hides_code(const GuardDetector *detector, Place place, GBytes *failing, double seconds)
{
    gpointer key = GSIZE_TO_POINTER(place), side = g_hash_table_lookup(detector->bypassed, key);
    tracer_bypass(detector->engine->tracer, detector->bypassed);
    g_hash_table_remove(detector->bypassed, key);
    g_autoptr(Trace) without = engine_trace(detector->engine, failing, seconds, 0, NULL);
    g_hash_table_insert(detector->bypassed, key, side);
    g_autoptr(Trace) with = engine_trace(detector->engine, failing, seconds, 0, NULL);
    tracer_bypass(detector->engine->tracer, NULL);
    if (!with || !without)
        return false;
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < without->visits->len; i++)
        g_hash_table_add(covered, GSIZE_TO_POINTER(g_array_index(without->visits, Visit, i).place));
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(Place));
    for (unsigned i = 0; i < with->visits->len; i++) {
        Place visited = g_array_index(with->visits, Visit, i).place;
        if (!g_hash_table_contains(covered, GSIZE_TO_POINTER(visited)) &&
            !module_is_runtime_at(modules_at(detector->modules, visited), place_address(visited)))
            g_array_append_val(starts, visited);
    }
    /* The next check may turn this input away at once, so what could follow counts too. */
    g_autoptr(Reach) reach = reach_new(detector->modules);
    return reach_count(reach, (const Place *)(void *)starts->data, starts->len, covered, LEAST_HIDDEN_INSTRUCTIONS) ==
           LEAST_HIDDEN_INSTRUCTIONS;
}

/* NULL unless the branch hid code from the input, and was then satisfied in a run that comes to an end. */
static Repair *repair_branch(const GuardDetector *detector, Place place, const Trace *original, GBytes *input,
                             const GArray *locked)
{
    double seconds = TRIAL_SECONDS + 16 * original->seconds;
    if (!hides_code(detector, place, input, seconds))
        return NULL;
    g_autoptr(Repair) repair = repair_input(detector->engine, detector->bypassed, input, locked, seconds);
    bool repaired =
        repair && repair->refused != place && g_hash_table_contains(repair->repaired, GSIZE_TO_POINTER(place));
    return repaired ? g_steal_pointer(&repair) : NULL;
}

/* A residue must be restored with other bytes than the broken one; a single block of a cipher cannot be. */
static bool survives_breaking(const GuardDetector *detector, Place place, const Trace *trace, GBytes *passing,
                              const Checksum *checksum)
{
    bool residue = checksum->kind == CHECKSUM_RESIDUE;
    const GArray *offsets = residue ? checksum->covered : checksum->stored;
    double give_up = seconds_now() + TRIAL_SECONDS + 16 * trace->seconds;
    for (unsigned i = 0; i < MAX_BREAKS && seconds_now() < give_up; i++) {
        uint32_t offset = offsets_at(offsets, (unsigned)((uint64_t)(i + 1) * offsets->len / 3 + i / 3) % offsets->len);
        g_autoptr(GBytes) broken = with_flipped_bits(passing, offset, 1 + i % 3);
        g_autoptr(GArray) locked = g_array_append_vals(offsets_new(), &offset, residue);
        g_autoptr(Repair) repair = repair_branch(detector, place, trace, broken, locked);
        if (repair)
            return true;
    }
    return false;
}

static void admit(GuardDetector *detector, const Side *side, const Checksum *checksum, const Trace *trace,
                  GBytes *passing, const char *path)
{
    static const char *const kinds[] = {"stored", "residue", "derived"};
    Guard *guard = g_new(Guard, 1);
    *guard = (Guard){side_record(side, side->place, detector->modules), g_strdup(kinds[checksum->kind]),
                     checksum->stored->len ? offsets_text(checksum->stored) : NULL};
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, passing);
    guard->branch->condition = expr_text(trace->graph, checksum->condition);
    guard->branch->bytes = checksum->covered->len ? offsets_text(checksum->covered) : NULL;
    guard->branch->input =
        detector->cache ? survey_cache_keep_witness(detector->cache, passing, hash, NULL) : g_strdup(path);
    g_ptr_array_add(detector->guards, guard);
}

/* What lies behind the branch may show that the bytes have another meaning. */
static bool is_checksum_when_passed(const GuardDetector *detector, const Trace *failing, unsigned index,
                                    const Trace *passing)
{
    int same = passing ? find_counterpart(failing, index, passing) : -1;
    g_autoptr(Checksum) checksum = same >= 0 ? checksum_at(passing, (unsigned)same) : NULL;
    return checksum && checksum_has_spare_bytes(checksum, passing, (unsigned)same, detector->bypassed);
}

static bool try_guard(GuardDetector *detector, const Side *side, const Checksum *checksum, const Trace *trace,
                      unsigned index, const char *path)
{
    g_hash_table_insert(detector->bypassed, GSIZE_TO_POINTER(side->place), GSIZE_TO_POINTER(side->destination));
    bool passes = checksum->condition.bits;
    g_autoptr(Repair) solved = passes ? NULL : repair_branch(detector, side->place, trace, trace->input, NULL);
    g_autoptr(Trace) inside = solved ? engine_trace(detector->engine, solved->input, TRACE_MAX_SECONDS, 0, NULL) : NULL;
    GBytes *passing = solved ? solved->input : trace->input;
    bool proven = (passes || is_checksum_when_passed(detector, trace, index, inside)) &&
                  ((solved && checksum->kind != CHECKSUM_RESIDUE) ||
                   survives_breaking(detector, side->place, trace, passing, checksum));
    log_debug("the branch at %#" G_GINT64_MODIFIER "x is %s guard", place_address(side->place), proven ? "a" : "no");
    if (!proven) {
        g_hash_table_remove(detector->bypassed, GSIZE_TO_POINTER(side->place));
        return false;
    }
    admit(detector, side, checksum, trace, passing, path);
    if (inside)
        guard_detector_inspect(detector, inside, path, G_MAXDOUBLE);
    return true;
}

static bool is_worth_a_look(const GuardDetector *detector, const Trace *trace, const Event *event, GHashTable *tried)
{
    if (!event_has_two_sides(event) || event->pass > INSPECTED_PASSES)
        return false;
    gpointer place = GSIZE_TO_POINTER(trace_site(trace, event)->place);
    return !g_hash_table_contains(detector->bypassed, place) && !g_hash_table_contains(detector->excluded, place) &&
           !g_hash_table_contains(tried, place);
}

bool guard_detector_inspect(GuardDetector *detector, const Trace *trace, const char *path, double deadline)
{
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < trace->events->len && detector->guards->len < DETECTOR_MAX_GUARDS; i++) {
        const Event *event = trace_event(trace, i);
        g_autoptr(Checksum) checksum = is_worth_a_look(detector, trace, event, tried) ? checksum_at(trace, i) : NULL;
        if (!checksum)
            continue;
        const Site *site = trace_site(trace, event);
        Side side = {.place = site->place, .destination = checksum->destination};
        g_autofree char *key = side_key(&side, detector->modules);
        json_object *candidate = member_object(detector->candidates, key);
        int64_t trials = json_integer(candidate, "trials");
        bool constant = trials < MAX_TRIALS && checksum->kind == CHECKSUM_DERIVED &&
                        !constant_varies(detector, candidate, site, checksum->expected);
        if (trials >= MAX_TRIALS || (constant && json_flag(candidate, "probed")))
            continue;
        if (seconds_now() > MIN(deadline, detector->engine->deadline))
            return false;
        bool spare = checksum_has_spare_bytes(checksum, trace, i, detector->bypassed);
        if (spare && constant && !probes_vary_constant(detector, candidate, trace, i, checksum->stored))
            continue;
        g_hash_table_add(tried, GSIZE_TO_POINTER(site->place));
        if (!spare || !try_guard(detector, &side, checksum, trace, i, path))
            json_set_integer(candidate, "trials", trials + 1);
    }
    return true;
}

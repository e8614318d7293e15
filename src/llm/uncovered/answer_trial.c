#include "llm/uncovered/answer_trial.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "engine/expr/offsets.h"
#include "llm/uncovered/field_repair.h"
#include "llm/uncovered/question_material.h"

#define RUNNING_SECONDS 5.0 /* for all inputs of an answer, which may hang */
#define REPAIRING_SECONDS 1.5
#define ONE_REPAIR_SECONDS 0.5
#define FOLLOW_SECONDS 1.0
enum { MOST_DESCRIBED = 6, QUOTED_BYTES = 160, PRINTED_BYTES = 240 };

typedef struct {
    CorpusCoverage *coverage;
    KeepFunc func;
    void *data;
    unsigned edges;
} Trial;

static void try_input(GBytes *input, void *data)
{
    Trial *trial = data;
    unsigned edges = corpus_coverage_try(trial->coverage, input, &(Replay){0});
    trial->edges += edges;
    if (edges)
        trial->func(input, edges, trial->data);
}

static const Routine *subject_of(const CorpusCoverage *coverage, json_object *question)
{
    each_of (const Routine, routine, corpus_coverage_map(coverage)->routines)
        if (g_strcmp0(routine->key, json_text(question, "subject")) == 0)
            return routine;
    return NULL;
}

/* A parser's own complaint is the best hint of what was wrong. */
static void append_printed(GString *text, const char *path)
{
    char start[PRINTED_BYTES];
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(start, 1, sizeof start, file) : 0;
    if (file)
        (void)fclose(file);
    g_autoptr(GBytes) printed = g_bytes_new(start, size);
    g_autofree char *escaped = input_as_text(printed, size, false);
    if (size)
        g_string_append_printf(text, " The program printed: %s", escaped);
}

static void describe_miss(const Trial *trial, Launcher *launcher, const Routine *routine, GBytes *input, GString *text)
{
    g_autofree char *quote = input_as_text(input, QUOTED_BYTES, false);
    g_autofree char *output = launcher->output_path = path_join(launcher->input_directory, "output of the target");
    unlink(output);
    double deadline = seconds_now() + FOLLOW_SECONDS;
    g_string_append_printf(text, "- `%s`", quote);
    if (routine) {
        g_autoptr(GArray) lines = line_probes_follow(corpus_coverage_probes(trial->coverage), input, routine, deadline);
        unsigned last = lines->len ? g_array_index(lines, unsigned, lines->len - 1) : 0;
        offsets_normalise(lines);
        g_autofree char *list = offsets_text(lines);
        if (last)
            g_string_append_printf(text, " ran the lines %s; the last new one was %u.", list, last);
        else
            g_string_append(text, " never entered the function.");
    } else {
        replay_input(launcher, input, deadline);
    }
    launcher->output_path = NULL;
    append_printed(text, output);
    g_string_append_c(text, '\n');
}

json_object *answer_try(CorpusCoverage *coverage, Engine *engine, json_object *question, KeepFunc func, void *data)
{
    const json_object *answer = json_member(question, "answer");
    Trial trial = {coverage, func, data, 0};
    g_autoptr(GPtrArray) ended = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GPtrArray) missed = g_ptr_array_new();
    double deadline = MIN(seconds_now() + RUNNING_SECONDS, engine->deadline);
    json_each (encoded, json_member(answer, "inputs")) {
        g_autoptr(GBytes) input = json_to_bytes(encoded);
        Replay how = {0};
        size_t size = g_bytes_get_size(input);
        bool may_run = size > 0 && size <= TARGET_MAX_INPUT_BYTES && (encoded_index == 0 || seconds_now() < deadline);
        unsigned edges = may_run ? corpus_coverage_try(coverage, input, &how) : 0;
        trial.edges += edges;
        if (edges)
            func(input, edges, data);
        else if (how.ending == ENDING_EXITED)
            g_ptr_array_add(missed, input);
        if (how.ending == ENDING_EXITED)
            g_ptr_array_add(ended, g_steal_pointer(&input));
    }
    deadline = MIN(seconds_now() + REPAIRING_SECONDS, engine->deadline);
    /* What an input has gained so far may only be the way to an error, so it is repaired too. */
    each_of (GBytes, input, ended) {
        unsigned before = trial.edges;
        fields_repair(engine, input, MIN(seconds_now() + ONE_REPAIR_SECONDS, deadline), try_input, &trial);
        if (trial.edges > before)
            g_ptr_array_remove(missed, input);
    }

    g_autoptr(GString) text = g_string_new(NULL);
    size_t count = json_count(json_member(answer, "inputs"));
    g_string_printf(text, "An answer with %zu input%s gained %u edge%s.%s\n", count, plural((gint64)count), trial.edges,
                    plural(trial.edges), missed->len ? " These gained none:" : "");
    const Routine *routine = subject_of(coverage, question);
    each_of (GBytes, input, missed)
        if (input_index < MOST_DESCRIBED && seconds_now() < engine->deadline)
            describe_miss(&trial, engine->launcher, routine, input, text);
    if (json_text(answer, "problems"))
        g_string_append_printf(text, "%.1500s", json_text(answer, "problems"));
    g_autofree char *outcome = g_utf8_make_valid(text->str, -1);
    json_object *result = json_object_new_object();
    json_set_integer(result, "edges", trial.edges);
    json_set_text(result, "outcome", outcome);
    return result;
}

/*
 * Functions that match the input against a pattern or a list of options. No expression stands for all that they accept,
 * so they note some texts that they would.
 */
#include "common/base/lists.h"
#include "engine/expr/expr_build.h"
#include "engine/trace/call_convention.h"
#include "engine/trace/compared_words.h"
#include "engine/trace/function_summaries.h"
#include "engine/trace/words/keyword_tables.h"
#include "engine/trace/words/pattern_samples.h"

enum { MAX_OPTIONS = 512, MAX_ARGUMENTS = 8, MAX_LINE_BYTES = 256, MAX_SCANF_EVENTS = 1024 };

static Value word_at(Machine *machine, uint64_t address, uint64_t index)
{
    unsigned size = machine_word_bytes(machine);
    Value word;
    return memory_load(machine->memory, address + index * size, size, false, &word) ? word : constant(0, 64);
}

/* The result is `success` if the field is the first sample. That makes the caller's branch a blocker. */
static Value offer_samples(Machine *machine, ComparedWord field, GPtrArray *samples, uint64_t success, Value result)
{
    Graph *g = machine->graph;
    size_t size;
    const uint8_t *input = g_bytes_get_data(machine->trace->input, &size);
    if (samples->len == 0)
        return result;
    note_possible_words(machine, field, samples);
    const char *sample = samples->pdata[0];
    Value matches = constant(1, 1);
    for (uint32_t i = 0; sample[i] && field.start + i < size && (i == 0 || i < field.length); i++) {
        Value byte = graph_input(g, field.start + i, input[field.start + i]);
        matches = expr_binary(g, OP_AND, matches, expr_with_constant(g, OP_EQ, byte, (uint8_t)sample[i]));
    }
    if (matches.bits || strlen(sample) != field.length)
        matches = unless_resized(g, matches);
    return expr_ite(g, matches, constant(success, 32), constant(result.bits, 32));
}

/* A pattern is mostly compiled before the trace begins, so all that the caller's module has are taken. */
static GPtrArray *samples_for_caller(Machine *machine)
{
    const Mapping *caller = maps_find(machine->memory->maps, machine->context.pc);
    gpointer key = caller ? caller->module : NULL;
    GPtrArray *samples = g_hash_table_lookup(machine->tracer->keyword_tables, key);
    if (samples)
        return samples;
    g_hash_table_insert(machine->tracer->keyword_tables, key, samples = g_ptr_array_new_with_free_func(g_free));
    g_autoptr(GPtrArray) patterns = strings_of_module(machine->memory, machine->context.pc, looks_like_regex);
    each_of (const char, pattern, patterns)
        g_ptr_array_extend_and_steal(samples, samples_of_regex(pattern));
    return samples;
}

static Value summarise_regex(Machine *machine, Value text, uint64_t limit, bool has_matched, uint64_t success,
                             Value result)
{
    ComparedWord field;
    if (!find_field(machine, text.bits, 1, limit, &field))
        return result;
    GPtrArray *samples = samples_for_caller(machine);
    if (!has_matched)
        return offer_samples(machine, field, samples, success, result);
    field.is_guess = true;
    note_possible_words(machine, field, samples);
    return result;
}

Value summarise_regexec(Machine *machine, const Value *arguments, Value result)
{
    return summarise_regex(machine, arguments[1], UINT64_MAX, (uint32_t)result.bits == 0, 0, result);
}

Value summarise_pcre2_match(Machine *machine, const Value *arguments, Value result)
{
    return summarise_regex(machine, arguments[1], arguments[2].bits, (int32_t)result.bits >= 0, 1, result);
}

Value summarise_fnmatch(Machine *machine, const Value *arguments, Value result)
{
    ComparedWord field;
    g_autofree char *pattern = (uint32_t)result.bits ? constant_text_at(machine->memory, arguments[0].bits) : NULL;
    if (!pattern || !find_field(machine, arguments[1].bits, 1, UINT64_MAX, &field))
        return result;
    g_autoptr(GPtrArray) samples = samples_of_glob(pattern);
    return offer_samples(machine, field, samples, 0, result);
}

/* A stream hides its position, but the first byte that the call tested lies there. The field is the rest of that line.
 */
static bool find_scanned_field(const Machine *machine, const HookedCall *call, ComparedWord *field)
{
    const Trace *trace = machine->trace;
    size_t size;
    const uint8_t *input = g_bytes_get_data(trace->input, &size);
    for (unsigned i = call->first_event; i < MIN(trace->events->len, call->first_event + MAX_SCANF_EVENTS); i++) {
        const Event *event = trace_event(trace, i);
        int64_t start =
            event_steers(event) ? source_offset(machine->graph, graph_value(machine->graph, event->condition)) : -1;
        if (start < 0 || g_ascii_isspace(input[start]))
            continue;
        *field = (ComparedWord){(uint32_t)start, .stride = 1};
        for (size_t at = field->start; at < size && field->length < MAX_LINE_BYTES && input[at] && input[at] != '\n';
             at++)
            field->length++;
        return true;
    }
    return false;
}

static void label_scanned(Machine *machine, const HookedCall *call, Value format, const ComparedWord *known)
{
    Value result = constant(register_bits(&machine->context, machine->arch->result), 32);
    g_autofree char *text = constant_text_at(machine->memory, format.bits);
    unsigned conversions = 0;
    g_autoptr(GPtrArray) samples = text ? samples_of_scanf(text, &conversions) : NULL;
    ComparedWord field = known ? *known : (ComparedWord){0};
    /* A negative result is the end of the input. */
    if (result.bits >= conversions || !(known || find_scanned_field(machine, call, &field)))
        return;
    Value summary = offer_samples(machine, field, samples, conversions, result);
    if (summary.node)
        register_put(&machine->context, machine->arch->result, summary);
}

void label_sscanf(Machine *machine, const HookedCall *call)
{
    ComparedWord field;
    const char *input = g_bytes_get_data(machine->trace->input, NULL);
    if (!find_field(machine, call->arguments[0].bits, 1, MAX_LINE_BYTES, &field))
        return;
    const char *line_end = memchr(input + field.start, '\n', field.length);
    field.length = line_end ? (uint32_t)(line_end - input) - field.start : field.length;
    label_scanned(machine, call, call->arguments[1], &field);
}

void label_fscanf(Machine *machine, const HookedCall *call)
{
    label_scanned(machine, call, call->arguments[1], NULL);
}

void label_scanf(Machine *machine, const HookedCall *call)
{
    label_scanned(machine, call, call->arguments[0], NULL);
}

/* `long_options` is a table of struct option, or 0. */
static void note_options(Machine *machine, const Value *arguments, uint64_t long_options)
{
    enum { OPTION_WORDS = 4 };
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (uint64_t i = 0; long_options && i < MAX_OPTIONS; i++) {
        g_autofree char *name =
            constant_text_at(machine->memory, word_at(machine, long_options, i * OPTION_WORDS).bits);
        Value has_value;
        if (!name || !memory_load(machine->memory, long_options + (i * OPTION_WORDS + 1) * machine_word_bytes(machine),
                                  4, false, &has_value))
            break;
        g_ptr_array_add(texts, g_strconcat("--", name, has_value.bits ? "=1" : "", NULL));
    }
    g_autofree char *letters = constant_text_at(machine->memory, arguments[2].bits);
    for (const char *letter = letters; letter && *letter; letter++) {
        if (g_ascii_isalnum(*letter))
            g_ptr_array_add(texts, g_strdup_printf("-%c%s", *letter, letter[1] == ':' ? "1" : ""));
    }
    ComparedWord field;
    for (uint64_t i = 1; i < MIN((uint32_t)arguments[0].bits, MAX_ARGUMENTS); i++) {
        if (find_field(machine, word_at(machine, arguments[1].bits, i).bits, 1, UINT64_MAX, &field))
            note_possible_words(machine, field, texts);
    }
}

void note_getopt(Machine *machine, const Value *arguments)
{
    note_options(machine, arguments, 0);
}

void note_getopt_long(Machine *machine, const Value *arguments)
{
    note_options(machine, arguments, arguments[3].bits);
}

void note_getsubopt(Machine *machine, const Value *arguments)
{
    ComparedWord field;
    if (!find_field(machine, word_at(machine, arguments[0].bits, 0).bits, 1, UINT64_MAX, &field))
        return;
    const char *input = g_bytes_get_data(machine->trace->input, NULL),
               *comma = memchr(input + field.start, ',', field.length);
    field.length = comma ? (uint32_t)(comma - input) - field.start : field.length;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (uint64_t i = 0; i < MAX_OPTIONS; i++) {
        char *name = constant_text_at(machine->memory, word_at(machine, arguments[1].bits, i).bits);
        if (!name)
            break;
        g_ptr_array_add(texts, name);
        g_ptr_array_add(texts, g_strconcat(name, "=1", NULL));
    }
    note_possible_words(machine, field, texts);
}

#include "harness/plain/step_writer.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/name_words.h"

#define WIDEST_LINE 110
#define INDENT 4

typedef struct {
    PlainPlan *plan;
    bool is_trial;
    GArray *lines;
    int depth;
    Step *step;
    const char **names; /* of the variables, by number; NULL until one is written */
    GPtrArray *visible; /* the names in the blocks that are open */
    GHashTable *taken;  /* the words that mean something else in the harness */
    GPtrArray *given;   /* the Steps whose products the calls so far may have taken over */
} Writer;

typedef struct {
    guint first_line, visible;
} Block;

/* The last place before the margin, outside texts, that follows a comma or an operator. */
static const char *breaking_point(const char *text, size_t room)
{
    const char *point = NULL;
    bool is_quoted = false;
    for (const char *at = text; *at && (size_t)(at - text) < room; at += 1 + (*at == '\\' && at[1])) {
        is_quoted ^= *at == '"';
        if (!is_quoted && strchr(",|&?:", *at) && at[1] == ' ')
            point = at + 1;
    }
    return point;
}

void lines_add(PlainPlan *plan, GArray *lines, int depth, Step *step, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(*text ? text : " ", "\n", -1);
    for (char **part = parts; *part; part++) {
        const char *rest = g_strchomp(*part);
        for (int indent = INDENT * depth; rest; indent = INDENT * (depth + 2)) {
            const char *point =
                indent + strlen(rest) > WIDEST_LINE ? breaking_point(rest, MAX(WIDEST_LINE - indent, 0)) : NULL;
            Line line = {
                plan_text(plan, "%*s%.*s", *rest ? indent : 0, "", point ? (int)(point - rest) : INT_MAX, rest), step,
                NULL};
            g_array_append_val(lines, line);
            rest = point ? point + 1 : NULL;
        }
    }
}

static const char *name_of(Writer *writer, guint number)
{
    const char *stem = writer->plan->variables->pdata[number], *name = stem;
    if (writer->names[number])
        return writer->names[number];
    for (int suffix = 2; list_has(writer->visible, name) || g_hash_table_contains(writer->taken, name); suffix++)
        name = suffix == 2 && !list_has(writer->visible, stem) ? plan_text(writer->plan, "the_%s", stem)
                                                               : plan_text(writer->plan, "%s%d", stem, suffix);
    g_ptr_array_add(writer->visible, (char *)name);
    return writer->names[number] = name;
}

static void put(Writer *writer, const char *text)
{
    g_autoptr(GString) named = g_string_new(NULL);
    for (char *at = (char *)text; *at; at++) {
        if (*at == PLAIN_VARIABLE_START)
            g_string_append(named, name_of(writer, strtoul(at + 1, &at, 10)));
        else
            g_string_append_c(named, *at);
    }
    if (named->len > 0)
        lines_add(writer->plan, writer->lines, writer->depth, writer->step, named->str);
}

#define put_line(writer, ...) put(writer, plan_text((writer)->plan, __VA_ARGS__))

static Block open_block(Writer *writer, const char *head)
{
    guint visible = writer->visible->len;
    put_line(writer, "%s {", head);
    writer->depth++;
    return (Block){writer->lines->len, visible};
}

static void leave_block(Writer *writer, Block block)
{
    writer->depth--;
    g_ptr_array_set_size(writer->visible, (int)block.visible);
}

/* One statement that declares nothing needs no braces. */
static void close_block(Writer *writer, Block block, guint declared)
{
    bool is_single = writer->lines->len == block.first_line + 1 && writer->visible->len <= block.visible + declared;
    Line *head = &g_array_index(writer->lines, Line, block.first_line - 1);
    leave_block(writer, block);
    if (is_single && !writer->is_trial && !strstr(head->text, "else"))
        head->text = plan_text(writer->plan, "%.*s", (int)strlen(head->text) - 2, head->text);
    else
        put(writer, "}");
}

static bool is_written(const Writer *writer, const Step *step)
{
    return writer->is_trial ? !step->is_unfit : step->rank > 0;
}

static const char *substitute(Writer *writer, const char *test, const char *result)
{
    g_autoptr(GString) text = g_string_new(test);
    g_string_replace(text, PLAIN_RESULT, result, 0);
    return plan_text(writer->plan, "%s", text->str);
}

static const char *negation_of(Writer *writer, const char *test)
{
    static const char *const pairs[] = {" == ", " != ", " >= ", " < ", " > ", " <= "};
    if (*test == '!' && !strchr(test, ' '))
        return test + 1;
    for (size_t i = 0; i < G_N_ELEMENTS(pairs) && !strstr(test, "&&"); i++) {
        const char *at = strstr(test, pairs[i]);
        if (at)
            return plan_text(writer->plan, "%.*s%s%s", (int)(at - test), test, pairs[i ^ 1], at + strlen(pairs[i]));
    }
    return plan_text(writer->plan, strchr(test, ' ') ? "!(%s)" : "!%s", test);
}

/* In a trial, an expression that chooses among all variants. */
static const char *expression_of(Writer *writer, const Step *step, enum variant_kind kind)
{
    if (!writer->is_trial)
        return step_text(step, kind);
    const char *text = "";
    each_of (const char, variant, step->variants[kind]) {
        variant = *variant ? variant : "1";
        text = variant_index == 0 ? variant
                                  : plan_text(writer->plan, "trial_request.variants[%u][%d] == %u ? (%s) : (%s)",
                                              step->index, kind, variant_index, variant, text);
    }
    return text;
}

static void put_statement(Writer *writer, const Step *step, enum variant_kind kind)
{
    each_of (const char, variant, writer->is_trial ? step->variants[kind] : NULL)
        put_line(writer, "if (trial_request.variants[%u][%d] == %u) { %s }", step->index, kind, variant_index, variant);
    if (!writer->is_trial)
        put(writer, step_text(step, kind));
}

static bool names_variable(const Writer *writer, const Step *step, const char *variable)
{
    bool is_named = (step->gate && strstr(step->gate, variable)) || (step->loop && strstr(step->loop, variable));
    for (int kind = 0; kind < VARIANT_KINDS; kind++)
        is_named |= strstr(step_text(step, kind), variable) != NULL;
    const GPtrArray *lists[] = {step->lead, step->prologue, step->preparation};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        each_of (const char, line, lists[i])
            is_named |= strstr(line, variable) != NULL;
    each_of (Step, child, step->children)
        is_named |= is_written(writer, child) && names_variable(writer, child, variable);
    return is_named;
}

static bool has_children(const Writer *writer, const Step *step)
{
    each_of (Step, child, step->children)
        if (is_written(writer, child))
            return true;
    return false;
}

static bool may_take(const Writer *writer, const Step *step, const Step *maker)
{
    each_of (const char, handover, maker->taken ? step->variants[VARIANT_HANDOVER] : NULL)
        if ((writer->is_trial || handover_index == step->chosen[VARIANT_HANDOVER]) && strstr(handover, maker->taken))
            return true;
    return false;
}

static bool is_taken_below(const Writer *writer, const Step *step, const Step *maker)
{
    each_of (Step, child, maker->taken ? step->children : NULL)
        if (is_written(writer, child) && (may_take(writer, child, maker) || is_taken_below(writer, child, maker)))
            return true;
    return false;
}

static void put_handover(Writer *writer, const Step *step)
{
    each_of (const char, handover, step->variants[VARIANT_HANDOVER]) {
        const char *test = substitute(writer, expression_of(writer, step, VARIANT_TEST), step->result);
        g_autoptr(GString) text = g_string_new(handover);
        g_string_replace(text, PLAIN_ON_SUCCESS, *test ? plan_text(writer->plan, "if (%s)\n    ", test) : "", 0);
        if (writer->is_trial)
            put_line(writer, "if (trial_request.variants[%u][%d] == %u) { %s }", step->index, VARIANT_HANDOVER,
                     handover_index, text->str);
        else if (handover_index == step->chosen[VARIANT_HANDOVER])
            put(writer, text->str);
    }
    each_of (Step, maker, step->makers)
        list_include(writer->given, may_take(writer, step, maker) ? maker : NULL);
}

static void put_release(Writer *writer, const Step *step)
{
    bool is_guarded = list_has(writer->given, step) && (writer->is_trial || *step_text(step, VARIANT_RELEASE));
    Block block = is_guarded ? open_block(writer, plan_text(writer->plan, "if (!%s)", step->taken)) : (Block){0};
    put_statement(writer, step, VARIANT_RELEASE);
    if (is_guarded)
        close_block(writer, block, 0);
}

/* The condition under which a step runs; NULL if it always does. */
static const char *gate_of(const Writer *writer, const Step *step)
{
    const char *gate = step->gate;
    each_of (Step, maker, step->makers)
        if (list_has(writer->given, maker))
            gate = gate ? plan_text(writer->plan, "!%s && %s", maker->taken, gate)
                        : plan_text(writer->plan, "!%s", maker->taken);
    return gate;
}

/* Writes the call unless it can stand in its test. Returns the test, in which *result is to replace PLAIN_RESULT. */
static const char *put_call(Writer *writer, const Step *step, const char **result)
{
    const char *call = expression_of(writer, step, VARIANT_CALL), *test = expression_of(writer, step, VARIANT_TEST);
    const char *release = step_text(step, VARIANT_RELEASE);
    if (!writer->is_trial && !step->repeats && !has_children(writer, step) &&
        (!*release || g_str_has_prefix(release, "free(") || list_has(step->lenient, release)))
        test = "";
    const char *mark = strstr(test, PLAIN_RESULT);
    const char *handover = step_text(step, VARIANT_HANDOVER);
    bool hands_over = *handover && strstr(step_text(step, VARIANT_TEST), PLAIN_RESULT) &&
                      (mark || strstr(handover, PLAIN_ON_SUCCESS));
    bool is_kept = step->result_type && (writer->is_trial || hands_over || names_variable(writer, step, step->result) ||
                                         (mark && (strstr(mark + 1, PLAIN_RESULT) || strstr(call, ") : "))));
    *result = is_kept ? step->result : call;
    if (is_kept)
        put_line(writer, "%s = %s;", plan_declaration(writer->plan, step->result_type, step->result), call);
    else if (*call && !mark)
        put_line(writer, "%s;", call);
    put_handover(writer, step);
    if (writer->is_trial && step->function)
        return plan_text(writer->plan, "trial_passes(%u, %s)", step->index, *test ? test : "1");
    return test;
}

static void put_children(Writer *writer, Step *parent, bool may_return);

/* With `may_return`, nothing is left to do after the step. */
static void put_round(Writer *writer, Step *step, bool may_return)
{
    each_of (const char, line, step->preparation)
        put(writer, line);
    if (is_taken_below(writer, step, step))
        put_line(writer, "int %s = 0;", step->taken);
    const char *result = NULL, *test = put_call(writer, step, &result);
    bool returns = may_return && *test && !step->loop && has_children(writer, step);
    bool opens = *test && !step->repeats && !returns;
    Block block =
        opens ? open_block(writer, plan_text(writer->plan, "if (%s)", substitute(writer, test, result))) : (Block){0};
    if (*test && !opens)
        put_line(writer, "if (%s)\n    %s;", substitute(writer, negation_of(writer, test), result),
                 returns ? "return 0" : "break");
    put_children(writer, step, may_return && !step->loop && !*step_text(step, VARIANT_RELEASE));
    put_release(writer, step);
    if (opens)
        close_block(writer, block, 0);
}

static void put_step(Writer *writer, Step *step, bool may_return)
{
    PlainPlan *plan = writer->plan;
    writer->step = step;
    Block trial =
        writer->is_trial ? open_block(writer, plan_text(plan, "if (trial_request.on[%u])", step->index)) : (Block){0};
    each_of (const char, line, step->lead)
        put(writer, line);
    const char *condition = gate_of(writer, step);
    Block gate = condition ? open_block(writer, plan_text(plan, "if (%s)", condition)) : (Block){0};
    each_of (const char, line, step->prologue)
        put(writer, line);
    Block loop = step->loop ? open_block(writer, step->loop) : (Block){0};
    put_round(writer, step, may_return && !writer->is_trial && !condition && !*step_text(step, VARIANT_CLEANUP));
    if (step->loop)
        close_block(writer, loop, 1);
    put_statement(writer, step, VARIANT_CLEANUP);
    if (condition)
        close_block(writer, gate, 0);
    if (writer->is_trial)
        close_block(writer, trial, 0);
    writer->step = step->parent;
}

static void put_alternatives(Writer *writer, const GPtrArray *alternatives)
{
    each_of (Step, step, alternatives) {
        const char *test =
            plan_text(writer->plan, "if (options." PLAIN_JOB_OPTION " %% %u == %u)", alternatives->len, step_index);
        Block block =
            open_block(writer, step_index == 0                      ? test
                               : step_index + 1 < alternatives->len ? plan_text(writer->plan, "} else %s", test)
                                                                    : "} else");
        put_step(writer, step, false);
        leave_block(writer, block);
    }
    put(writer, "}");
}

static void put_children(Writer *writer, Step *parent, bool may_return)
{
    g_autoptr(GPtrArray) alternatives = plan_alternatives(writer->plan), steps = g_ptr_array_new();
    bool switches = !writer->is_trial && alternatives->len > 1 && ((Step *)alternatives->pdata[0])->parent == parent;
    each_of (Step, child, parent->children)
        if (is_written(writer, child) && !(switches && child->is_alternative))
            g_ptr_array_add(steps, child);
    /* What only looks at the object comes before what may change it, in the trial as in the harness. */
    for (int late = 0; late < 2; late++)
        each_of (Step, step, steps)
            if (step->is_alternative == late)
                put_step(writer, step, may_return && step->role == STEP_CORE && step_index + 1 == steps->len);
    if (switches)
        put_alternatives(writer, alternatives);
}

static void take_words(GHashTable *taken, const char *text)
{
    text_each_match (match, text, "\\w+")
        g_hash_table_add(taken, g_match_info_fetch(match, 0));
}

static GHashTable *taken_words(const PlainPlan *plan)
{
    GHashTable *taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    take_words(taken, "data size options out free malloc calloc close abort strlen memcpy memcmp stdin stdout stderr");
    each_of (Definition, definition, plan->definitions)
        take_words(taken, definition->name);
    each_of (Step, step, plan->steps) {
        each_of (Function, function, step->functions) {
            take_words(taken, function->name);
            take_words(taken, function->result.spelling);
            each_of (Arg, arg, function->args)
                take_words(taken, arg->type.spelling);
        }
    }
    return taken;
}

GArray *steps_write(PlainPlan *plan, bool is_trial, int depth)
{
    g_autofree const char **names = g_new0(const char *, plan->variables->len + 1);
    g_autoptr(GPtrArray) visible = g_ptr_array_new(), given = g_ptr_array_new();
    g_autoptr(GHashTable) taken = taken_words(plan);
    Writer writer = {plan,  is_trial, g_array_new(false, false, sizeof(Line)), depth, NULL, names, visible,
                     taken, given};
    put_children(&writer, plan->root, true);
    return writer.lines;
}

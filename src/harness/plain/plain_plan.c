#include "harness/plain/plain_plan.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/name_words.h"

PlainPlan *plain_plan_new(const Api *api, json_object *headers, const Function *reader)
{
    PlainPlan *plan = g_new(PlainPlan, 1);
    *plan = (PlainPlan){.api = api,
                        .headers = headers,
                        .reader = reader,
                        .texts = g_string_chunk_new(1 << 14),
                        .blocks = g_ptr_array_new_with_free_func(g_free),
                        .lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    GPtrArray **lists[] = {&plan->steps, &plan->variables, &plan->definitions, &plan->options, &plan->layout};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        *lists[i] = plan_list(plan);
    plan->root = step_add(plan, NULL, "", STEP_CORE);
    return plan;
}

void plain_plan_free(PlainPlan *plan)
{
    if (!plan)
        return;
    g_ptr_array_unref(plan->lists);
    g_ptr_array_unref(plan->blocks);
    g_string_chunk_free(plan->texts);
    g_free(plan);
}

const char *plan_text(PlainPlan *plan, const char *pattern, ...)
{
    va_list args;
    va_start(args, pattern);
    g_autofree char *text = g_strdup_vprintf(pattern, args);
    va_end(args);
    return g_string_chunk_insert_const(plan->texts, text);
}

GPtrArray *plan_list(PlainPlan *plan)
{
    GPtrArray *list = g_ptr_array_new();
    g_ptr_array_add(plan->lists, list);
    return list;
}

void *plan_copy(PlainPlan *plan, const void *block, size_t size)
{
    void *copy = g_memdup2(block, size);
    g_ptr_array_add(plan->blocks, copy);
    return copy;
}

const char *plan_join(PlainPlan *plan, const char *separator, const GPtrArray *texts)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    each_of (const char, text, texts)
        g_string_append_printf(joined, "%s%s", text_index ? separator : "", text);
    return plan_text(plan, "%s", joined->str);
}

const char *plan_declaration(PlainPlan *plan, const char *type, const char *name)
{
    if (strpbrk(type, "(["))
        return plan_text(plan, "__typeof__(%s) %s", type, name);
    return plan_text(plan, "%s%s%s", type, g_str_has_suffix(type, "*") || g_str_has_suffix(type, "&") ? "" : " ", name);
}

static const char *snake_case(PlainPlan *plan, const char *name)
{
    g_autofree char *words = g_strdup(name_words(name));
    bool is_usable = g_ascii_isalpha(*words) &&
                     !text_matches(words, "^(new|delete|class|default|this|int|char|long|short|float|double|bool|auto|"
                                          "case|signed|register|template|namespace|private|public|switch|errno|"
                                          "continue|break|const|static|inline|for|if|do|return|struct|enum|union)$");
    return plan_text(plan, "%s%s", is_usable ? "" : "the_", g_strdelimit(words, " ", '_'));
}

const char *plan_variable(PlainPlan *plan, const char *name)
{
    g_autofree char *joined =
        g_regex_replace_literal(text_regex("_(?=\\d)"), snake_case(plan, *name ? name : "value"), -1, 0, "", 0, NULL);
    g_ptr_array_add(plan->variables, (char *)plan_text(plan, "%s", joined));
    return plan_text(plan, "%c%u%c", PLAIN_VARIABLE_START, plan->variables->len - 1, PLAIN_VARIABLE_END);
}

static Option *option_named(const PlainPlan *plan, const char *name)
{
    each_of (Option, option, plan->options)
        if (g_str_equal(option->name, name))
            return option;
    return NULL;
}

const char *plan_option(PlainPlan *plan, const char *name, guint bytes)
{
    name = snake_case(plan, *name ? name : "value");
    const Option *known = option_named(plan, name);
    if (known && known->bytes != bytes)
        name = plan_text(plan, "%s%u", name, 8 * bytes);
    if (!option_named(plan, name))
        g_ptr_array_add(plan->options, plan_copy(plan, &(Option){name, bytes}, sizeof(Option)));
    return plan_text(plan, "options.%s", name);
}

const char *plan_define(PlainPlan *plan, Step *step, const char *name, const char *text)
{
    const char *stem = name = snake_case(plan, name);
    each_of (Definition, definition, plan->definitions) {
        if (g_str_equal(definition->text, text)) {
            list_include(definition->steps, step);
            return definition->name;
        }
    }
    int number = 1;
    each_of (Definition, definition, plan->definitions)
        if (g_str_equal(definition->name, name))
            name = plan_text(plan, "%s%d", stem, ++number);
    Definition definition = {name, plan_text(plan, "%s", text), plan_list(plan)};
    g_ptr_array_add(definition.steps, step);
    g_ptr_array_add(plan->definitions, plan_copy(plan, &definition, sizeof definition));
    return name;
}

Step *step_add(PlainPlan *plan, Step *parent, const char *name, enum step_role role)
{
    Step *step = plan_copy(plan, &(Step){.index = plan->steps->len, .role = role, .parent = parent}, sizeof(Step));
    step->key = plan_text(plan, "%s%s%s", parent ? parent->key : "", parent && parent->parent ? " > " : "", name);
    each_of (Step, sibling, parent ? parent->children : NULL)
        if (g_str_equal(sibling->key, step->key))
            step->key = plan_text(plan, "%s'", step->key);
    GPtrArray **lists[] = {&step->children,   &step->lead,      &step->prologue, &step->preparation,
                           &step->free_calls, &step->functions, &step->lenient,  &step->makers};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        *lists[i] = plan_list(plan);
    for (int kind = 0; kind < VARIANT_KINDS; kind++)
        step->variants[kind] = plan_list(plan);
    g_ptr_array_add(plan->steps, step);
    if (parent)
        g_ptr_array_add(parent->children, step);
    return step;
}

void plan_cut(PlainPlan *plan, guint count)
{
    while (plan->steps->len > count) {
        Step *step = g_ptr_array_steal_index(plan->steps, plan->steps->len - 1);
        g_ptr_array_remove(step->parent->children, step);
    }
}

void step_add_variant(Step *step, enum variant_kind kind, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(step->variants[kind], text, g_str_equal, NULL))
        g_ptr_array_add(step->variants[kind], (char *)text);
}

const char *step_text(const Step *step, enum variant_kind kind)
{
    return step->chosen[kind] < step->variants[kind]->len ? step->variants[kind]->pdata[step->chosen[kind]] : "";
}

Step *step_alternative(const Step *step)
{
    while (step && !step->is_alternative)
        step = step->parent;
    return (Step *)step;
}

void step_turn_on(PlainPlan *plan, Step *step)
{
    if (!step || step->rank)
        return;
    step_turn_on(plan, step->parent);
    int last = 0;
    each_of (Step, other, plan->steps)
        last = MAX(last, other->rank);
    step->rank = last + 1;
}

void step_turn_off(Step *step)
{
    step->rank = 0;
    each_of (Step, child, step->children)
        step_turn_off(child);
}

static int by_rank(const void *first, const void *second)
{
    return (*(Step *const *)first)->rank - (*(Step *const *)second)->rank;
}

static GPtrArray *steps_that_are_on(const PlainPlan *plan, bool only_alternatives)
{
    GPtrArray *steps = g_ptr_array_new();
    each_of (Step, step, plan->steps)
        if (step->rank && (step->is_alternative || !only_alternatives))
            g_ptr_array_add(steps, step);
    g_ptr_array_sort(steps, by_rank);
    return steps;
}

GPtrArray *plan_alternatives(const PlainPlan *plan)
{
    return steps_that_are_on(plan, true);
}

json_object *plan_save_choices(const PlainPlan *plan)
{
    json_object *choices = json_object_new_object();
    g_autoptr(GPtrArray) steps = steps_that_are_on(plan, false);
    each_of (Step, step, steps)
        for (int kind = 0; step->parent && kind < VARIANT_KINDS; kind++)
            json_object_array_add(json_list(json_map(choices, "steps"), step->key),
                                  json_object_new_int(step->chosen[kind]));
    each_of (Option, option, plan->layout)
        json_set_integer(json_map(choices, "options"), option->name, option->bytes);
    json_set_flag(choices, "includes_all", plan->includes_all);
    return choices;
}

static Step *step_with_key(const PlainPlan *plan, const char *key)
{
    each_of (Step, step, plan->steps)
        if (g_str_equal(step->key, key))
            return step;
    return NULL;
}

static void restore_layout(PlainPlan *plan, json_object *options)
{
    g_ptr_array_set_size(plan->layout, 0);
    json_object_object_foreach (options, name, width) {
        int bytes = json_object_get_int(width);
        /* The choices may come from a bundle that anyone has edited. */
        if (!text_matches(name, "\\A[a-z]\\w*\\z") || (bytes != 1 && bytes != 2 && bytes != 4))
            continue;
        if (!option_named(plan, name))
            g_ptr_array_add(plan->options,
                            plan_copy(plan, &(Option){plan_text(plan, "%s", name), bytes}, sizeof(Option)));
        list_include(plan->layout, option_named(plan, name));
    }
}

void plan_restore_choices(PlainPlan *plan, json_object *choices)
{
    step_turn_off(plan->root);
    json_object *steps = json_member(choices, "steps"), *options = json_member(choices, "options");
    if (!json_object_is_type(steps, json_type_object))
        return;
    json_object_object_foreach (steps, key, variants) {
        Step *step = step_with_key(plan, key);
        step_turn_on(plan, step);
        json_each (variant, step && json_count(variants) == VARIANT_KINDS ? variants : NULL) {
            guint number = json_object_get_int(variant);
            step->chosen[variant_index] = number < step->variants[variant_index]->len ? number : 0;
        }
    }
    each_of (Step, step, plan->steps)
        step_turn_on(plan, step->role == STEP_CORE ? step : NULL);
    if (json_object_is_type(options, json_type_object))
        restore_layout(plan, options);
    plan->includes_all = json_flag(choices, "includes_all");
}

#include "harness/codegen/source_writer.h"

#include <string.h>

const char *format(Writer *writer, const char *pattern, ...)
{
    va_list args;
    va_start(args, pattern);
    g_autofree char *text = g_strdup_vprintf(pattern, args);
    va_end(args);
    return g_string_chunk_insert(writer->texts, text);
}

void line(Writer *writer, const char *pattern, ...)
{
    va_list args;
    va_start(args, pattern);
    g_string_append(writer->out, "    ");
    g_string_append_vprintf(writer->out, pattern, args);
    g_string_append_c(writer->out, '\n');
    va_end(args);
}

bool needs_defining(Writer *writer, const char *name)
{
    bool is_new = !list_has(writer->defined, g_intern_string(name));
    list_include(writer->defined, g_intern_string(name));
    return is_new;
}

const char *declaration(Writer *writer, const char *type, const char *name)
{
    if (strpbrk(type, "(["))
        return format(writer, "__typeof__(%s) %s", type, name);
    return format(writer, "%s%s%s", type, strchr("*&", type[strlen(type) - 1]) ? "" : " ", name);
}

int rule_number(Writer *writer, const Arg *arg, enum rule_type type)
{
    for (guint i = writer->rules->len; i > 0; i--) {
        const Rule *rule = &g_array_index(writer->rules, Rule, i - 1);
        if (rule->function == writer->function && rule->arg == arg && rule->type == type)
            return (int)i - 1;
    }
    g_array_append_vals(writer->rules, &(Rule){writer->function, arg, type}, 1);
    return (int)writer->rules->len - 1;
}

bool is_dropped(const Writer *writer, const Function *function)
{
    return !writer->rules && rule_value(writer->api, writer->learnt, (Rule){function, NULL, RULE_DROPPED});
}

int rule_now(Writer *writer, const Arg *arg, enum rule_type type)
{
    return rule_value(writer->api, writer->learnt, (Rule){writer->function, arg, type});
}

const char *choose(Writer *writer, const Arg *arg, enum rule_type type, const char *const *expressions)
{
    if (!writer->rules)
        return expressions[rule_now(writer, arg, type)];
    int value = rule_value_count(type) - 1;
    const char *text = expressions[value];
    while (value-- > 0)
        text = format(writer, "trial_rules[%d] == %d ? %s : %s", rule_number(writer, arg, type), value,
                      expressions[value], text);
    return format(writer, "(%s)", text);
}

void choose_line(Writer *writer, const Arg *arg, enum rule_type type, const char *const *statements)
{
    for (int value = 0; value < rule_value_count(type); value++) {
        if (writer->rules)
            line(writer, "if (trial_rules[%d] == %d) { %s }", rule_number(writer, arg, type), value, statements[value]);
        else if (value == rule_now(writer, arg, type) && *statements[value])
            line(writer, "%s", statements[value]);
    }
}

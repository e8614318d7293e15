#include "harness/codegen/emit_values.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/name_words.h"
#include "harness/codegen/emit_callbacks.h"

#define MOST_FLAGS 16
#define MOST_KNOWN 12

static const char *plain_type(const Type *type)
{
    return type->reference ? type->content : type->spelling;
}

static json_object *known_values(Writer *writer, const Arg *arg)
{
    return rule_now(writer, NULL, RULE_PLAIN) ? NULL : json_member(arg->facts, "values");
}

static const char *choice_of(Writer *writer, const Type *type)
{
    g_autofree char *label = text_capture(type->key, "(\\w+(?:::\\w+)?)$");
    const char *name = format(writer, "take_%s", g_strdelimit(label, ":", '_'));
    json_object *names = json_member(json_member(writer->api->json, "enums"), type->key);
    if (needs_defining(writer, name)) {
        g_string_append_printf(writer->top, "\nstatic %s %s(FuzzScript *script)\n{\n    static const %s values[] = {\n",
                               type->key, name, type->key);
        json_each (item, names) {
            const char *constant = json_object_get_string(item);
            bool is_sentinel =
                item_index > 0 && item_index + 2 >= json_count(names) &&
                text_matches(constant,
                             "(?i)(^|::)_|(^|_|::)(max|count|last|num|end|size|sentinel|force_?\\w*)$|(^|_)(NUM|MAX)_");
            if (!is_sentinel)
                g_string_append_printf(writer->top, "        %s,\n", constant);
        }
        g_string_append(writer->top, "    };\n    return values[take_byte(script) % FUZZ_COUNT(values)];\n}\n");
    }
    return format(writer, "%s(script)", name);
}

static const char *number_within(Writer *writer, const Arg *arg)
{
    guint64 least = json_integer(arg->facts, "least"), count = (guint64)json_integer(arg->facts, "most") - least + 1;
    return format(writer,
                  "(%s)(%s + (int64_t)((uint64_t)take_number(script, 0, INT64_MIN, INT64_MAX) %% %" G_GUINT64_FORMAT
                  "u))",
                  plain_type(&arg->type), json_text(arg->facts, "least"), count);
}

static const char *list_of(Writer *writer, const GPtrArray *texts)
{
    const char *list = NULL;
    each_of (const char, text, texts)
        list = list ? format(writer, "%s,%s%s", list, text_index % 3 ? " " : "\n        ", text) : text;
    return list;
}

static int most_frequent_first(const void *first, const void *second, void *counts)
{
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    int order = (int)(json_integer(counts, b) - json_integer(counts, a));
    return order ? order : (*a == '-') - (*b == '-');
}

/* The constant expressions at the function's call sites, with the count of each; or NULL. */
static json_object *counted_values(Writer *writer, const Arg *arg)
{
    const Function *function = writer->function;
    json_object *passed =
        json_member(json_member(json_member(writer->api->json, "call_sites"), function->id), "arguments");
    guint index = 0;
    return g_ptr_array_find(function->args, arg, &index) && index - function->is_method < json_count(passed)
               ? json_member(json_object_array_get_idx(passed, index - function->is_method), "values")
               : NULL;
}

/* The numbers that the library's own code passes here, the most frequent first. */
static GPtrArray *known_numbers(Writer *writer, const Arg *arg)
{
    json_object *counts = counted_values(writer, arg);
    g_autoptr(GPtrArray) passed = g_ptr_array_new();
    for (struct lh_entry *entry = counts ? json_object_get_object(counts)->head : NULL; entry; entry = entry->next)
        g_ptr_array_add(passed, lh_entry_k(entry));
    g_ptr_array_sort_with_data(passed, most_frequent_first, counts);
    json_each (value, known_values(writer, arg))
        g_ptr_array_add(passed, (char *)json_object_get_string(value));
    GPtrArray *numbers = g_ptr_array_new();
    each_of (const char, value, rule_now(writer, NULL, RULE_PLAIN) ? NULL : passed)
        if (!text_matches(value, "^$|[\".]|NULL") && numbers->len < MOST_KNOWN)
            list_include(numbers, g_intern_string(value));
    return numbers;
}

static const char *number_of(Writer *writer, const Arg *arg, const Arg *owner, const char *name)
{
    const char *usual = arg != owner || words_have(arg->words, "ind* idx which pos* off* *flag* opt*") ? "0" : "1";
    if (json_member(arg->facts, "most"))
        return number_within(writer, arg);
    const char *bounds[2][RANGE_USUAL + 1] = {{"INT64_MIN", [RANGE_USUAL] = "1"}, {"INT64_MAX", [RANGE_USUAL] = "0"}};
    for (int range = RANGE_MODEST; range < RANGE_USUAL; range++)
        for (int end = 0; end < 2; end++)
            bounds[end][range] =
                format(writer, "%d", MAX(range_bounds[range][end], arg->type.is_signed ? G_MININT : 0));
    /* Below zero, a level asks for the default or for more speed. */
    if (arg->type.is_signed && words_have(arg->words, "level"))
        bounds[0][RANGE_NATURAL] = arg == owner ? bounds[0][RANGE_NATURAL] : bounds[0][RANGE_MODEST];
    const char *least = choose(writer, owner, RULE_RANGE, bounds[0]),
               *most = choose(writer, owner, RULE_RANGE, bounds[1]);
    g_autoptr(GPtrArray) known = known_numbers(writer, arg);
    if (known->len < 2)
        return format(writer, "(%s)take_number(script, %s, %s, %s)", plain_type(&arg->type),
                      known->len ? (const char *)known->pdata[0] : usual, least, most);
    for (guint i = 0; writer->api->cxx && i < known->len; i++)
        known->pdata[i] = (char *)format(writer, "(int64_t)(%s)", (char *)known->pdata[i]);
    line(writer, "static const int64_t %s_known[] = {%s};", name, list_of(writer, known));
    return format(writer, "(%s)take_known(script, %s_known, %u, %s, %s)", plain_type(&arg->type), name, known->len,
                  least, most);
}

/* The flags that the library's code passes here, and the constants with the same prefix. */
static GPtrArray *flags_for(Writer *writer, const Arg *arg)
{
    GPtrArray *flags = g_ptr_array_new();
    json_object *passed = known_values(writer, arg);
    json_each (value, passed)
        if (g_ascii_isalpha(*json_object_get_string(value)))
            list_include(flags, g_intern_string(json_object_get_string(value)));
    const char *first = flags->len ? flags->pdata[0] : NULL;
    size_t stem = first && strrchr(first, '_') ? (size_t)(strrchr(first, '_') - first) : 0;
    each_of (const char, flag, flags)
        stem = MIN(stem, shared_start(flag, first));
    bool has_family = stem > 0 && first + stem > strchr(first, '_') + 1;
    json_each (name, has_family ? json_member(writer->api->json, "constants") : NULL)
        if (shared_start(json_object_get_string(name), first) >= stem &&
            !text_matches(json_object_get_string(name), "MAX|DEFAULT|SIZE|DEPTH"))
            list_include(flags, g_intern_string(json_object_get_string(name)));
    g_ptr_array_set_size(flags, (int)MIN(flags->len, MOST_FLAGS));
    return flags;
}

static const char *flags_of(Writer *writer, const Arg *arg, const char *name)
{
    g_autoptr(GPtrArray) flags = flags_for(writer, arg);
    if (flags->len < 2)
        return number_of(writer, arg, arg, name);
    line(writer, "static const uint64_t %s_bits[] = {%s};", name, list_of(writer, flags));
    return format(writer, "(%s)take_flags(script, %s_bits, %u)", plain_type(&arg->type), name, flags->len);
}

static const char *scalar_of(Writer *writer, const Arg *arg, const Arg *owner, const char *name)
{
    switch (arg->role) {
    case ROLE_BOOL:
        return "take_byte(script) & 1";
    case ROLE_CHOICE:
        return choice_of(writer, &arg->type);
    case ROLE_REAL:
        return format(writer, "(%s)take_real(script)", plain_type(&arg->type));
    case ROLE_FLAGS:
        return flags_of(writer, arg, name);
    case ROLE_DESCRIPTOR:
        return "take_descriptor(script)";
    default:
        return number_of(writer, arg, owner, name);
    }
}

const char *write_bytes_variable(Writer *writer, const Arg *arg, const Arg *owner, const char *name)
{
    if (arg->role == ROLE_OUTPUT) {
        line(writer, "FuzzBytes %s = take_room(script, %s);", name,
             choose(writer, owner, RULE_ROOM, TEXTS("0", "1", "1 << 15", "1 << 19")));
        return name;
    }
    bool is_own = arg == owner;
    const char *padding =
        arg->role == ROLE_CONTAINER ? "0"
        : !is_own                   ? (arg->partner ? "0" : "1")
                  : choose(writer, arg, RULE_PADDING, TEXTS("0", "1", arg->type.length > 512 ? "1 << 16" : "4096"));
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    json_each (value, known_values(writer, arg))
        if (*json_object_get_string(value) == '"' && json_object_get_string_len(value) > 2 && known->len < MOST_KNOWN)
            g_ptr_array_add(known, (char *)json_object_get_string(value));
    bool is_coded = arg->partner && (!is_own || function_has_role(writer->function, ROLE_OUTPUT) ||
                                     arg->type.base != BASE_CHAR || words_have(arg->words, "dict*"));
    if (known->len > 0 && !is_coded) {
        line(writer, "static const char *const %s_known[] = {%s};", name, list_of(writer, known));
        line(writer, "FuzzBytes %s = take_text(script, %s_known, %u, %s);", name, name, known->len, padding);
    } else if (is_coded) {
        bool decodes = words_have(writer->function->words, "decomp* uncomp* decod* inflat* unpack* decrypt*") &&
                       !words_have(arg->words, "dict*");
        line(writer, "FuzzBytes %s = take_stream(script, %s, %s);", name, padding, decodes ? "true" : "false");
    } else {
        line(writer, "FuzzBytes %s = take_bytes(script, %s);", name, padding);
    }
    return name;
}

static const char *struct_of(Writer *writer, const Arg *arg, const char *name)
{
    /* It may be the first of an array, whose length another argument gives. */
    bool may_be_array =
        arg->type.depth == 1 && !arg->type.reference && function_has_role(writer->function, ROLE_NUMBER);
    line(writer, "%s *%s = (%s *)fuzz_allocate(sizeof *%s%s);", arg->type.key, name, arg->type.key, name,
         !may_be_array ? ""
                       : format(writer, " * %s", choose(writer, arg, RULE_ROOM, TEXTS("1", "256", "4096", "70000"))));
    each_of (Arg, field, arg->fields) {
        if (field->role == ROLE_SIZE)
            continue;
        if (field->role != ROLE_BYTES && field->role != ROLE_OUTPUT) {
            line(writer, "%s->%s = %s;", name, field->name, scalar_of(writer, field, arg, name));
            continue;
        }
        const char *bytes = write_bytes_variable(writer, field, arg, format(writer, "%s_%u", name, field_index));
        line(writer, "%s->%s = (%s)%s.data;", name, field->name, field->type.spelling, bytes);
        each_of (Arg, size, arg->fields)
            if (size->role == ROLE_SIZE && size->partner == field)
                line(writer, "%s->%s = (%s)%s.size;", name, size->name, size->type.spelling, bytes);
        if (field->partner && field->partner->type.depth == 0)
            line(writer, "%s->%s = (%s)%s.size;", name, field->partner->name, field->partner->type.spelling, bytes);
        else if (field->partner && field->partner->type.base != BASE_INTEGER)
            line(writer, "%s->%s = %s;", name, field->partner->name,
                 write_size(writer, field->partner, NULL, bytes, ""));
    }
    return arg->type.depth == 0 || arg->type.reference ? format(writer, "*%s", name) : name;
}

/* The container lives until the input ends, since an object may keep a reference to it. */
static const char *container_of(Writer *writer, const Arg *arg, const char *name)
{
    const Type *type = &arg->type;
    const char *class = type->base == BASE_ISTREAM   ? "std::istringstream"
                        : type->base == BASE_OSTREAM ? "std::ostringstream"
                                                     : type->key;
    const char *bytes =
        type->base == BASE_OSTREAM ? NULL : write_bytes_variable(writer, arg, arg, format(writer, "%s_bytes", name));
    const char *content = !bytes                    ? ""
                          : strstr(class, "vector") ? format(writer, "%s.data, %s.data + %s.size", bytes, bytes, bytes)
                          : type->base == BASE_ISTREAM ? format(writer, "std::string(%s.data, %s.size)", bytes, bytes)
                                                       : format(writer, "%s.data, %s.size", bytes, bytes);
    if (needs_defining(writer, "until_end"))
        g_string_append(writer->top, "\ntemplate <class T> static T *until_end(T *value)\n{\n"
                                     "    return (T *)at_end([](void *it) { delete (T *)it; }, value);\n}\n");
    line(writer, "auto *%s = until_end(new %s(%s));", name, class, content);
    return type->depth == 0 || type->reference ? format(writer, "*%s", name) : name;
}

static const char *pointer_of(Writer *writer, const Arg *arg, const char *name)
{
    const Type *type = &arg->type;
    switch (arg->role) {
    case ROLE_STRUCT:
        return struct_of(writer, arg, name);
    case ROLE_CONTAINER:
        return container_of(writer, arg, name);
    case ROLE_CALLBACK:
        return write_callback(writer, arg, name);
    case ROLE_PATH:
        line(writer, "char *%s = take_path(script);", name);
        return type->base == BASE_CONTAINER ? format(writer, "std::string(%s)", name) : name;
    case ROLE_FILE:
        line(writer, "FILE *%s = take_file(script);", name);
        return name;
    case ROLE_TEXTS:
        line(writer, "size_t %s_count;", name);
        line(writer, "const char **%s = take_texts(script, &%s_count);", name, name);
        return name;
    case ROLE_OUT_VALUE:
        line(writer, "%s = (%s *)fuzz_allocate(sizeof *%s);",
             declaration(writer, type->content, format(writer, "*%s", name)), type->content, name);
        return type->reference ? format(writer, "*%s", name) : name;
    default:
        write_bytes_variable(writer, arg, arg, name);
        bool needs_cast = type->base != BASE_CHAR || writer->api->cxx;
        return needs_cast ? format(writer, "(%s%s *)%s.data", type->constant ? "const " : "", type->content, name)
                          : format(writer, "%s.data", name);
    }
}

const char *write_value(Writer *writer, const Arg *arg, const char *name)
{
    if (arg->is_format) {
        line(writer, "FuzzBytes %s = take_bytes(script, 1);", name);
        return format(writer, "\"%%s\", %s.data", name);
    }
    if (arg->role == ROLE_FIXED)
        return arg->fixed;
    if (arg->role < ROLE_SIZE || arg->role == ROLE_DESCRIPTOR) {
        line(writer, "%s = %s;", declaration(writer, plain_type(&arg->type), name), scalar_of(writer, arg, arg, name));
        return name;
    }
    const char *value = pointer_of(writer, arg, name);
    if (!json_flag(arg->facts, "tested") || arg->type.reference || (arg->type.depth == 0 && arg->role != ROLE_CALLBACK))
        return value;
    const char *is_null = choose(writer, arg, RULE_NULL,
                                 TEXTS("take_null(script)", "(take_byte(script), false)", "(take_byte(script), true)"));
    if (!writer->rules && rule_now(writer, arg, RULE_NULL) == NULL_NEVER) {
        line(writer, "take_byte(script); /* %s must not be NULL */", name);
        return value;
    }
    line(writer, "bool no_%s = %s;", name, is_null);
    return format(writer, "no_%s ? NULL : %s", name, value);
}

const char *write_size(Writer *writer, const Arg *arg, const char *name, const char *buffer, const char *passed)
{
    const Type *type = &arg->type;
    if (type->base != BASE_INTEGER) {
        const char *end = arg->partner->role == ROLE_STRUCT
                              ? format(writer, "%s + 1", buffer)
                              : format(writer, "(%s)(%s.data + %s.size)", type->spelling, buffer, buffer);
        return strchr(passed, '?') ? format(writer, "no_%s ? NULL : %s", buffer, end) : end;
    }
    const char *size = arg->partner->role == ROLE_TEXTS ? format(writer, "%s_count", buffer)
                       : arg->partner->role == ROLE_ARRAY
                           ? format(writer, "(%s.size / sizeof(%s))", buffer, arg->partner->type.content)
                           : format(writer, "%s.size", buffer);
    if (strchr(passed, '?'))
        size = format(writer, "(no_%s ? 0 : %s)", buffer, size);
    if (type->depth == 0)
        return g_str_equal(type->spelling, "size_t") ? size : format(writer, "(%s)%s", type->spelling, size);
    line(writer, "%s *%s = (%s *)fuzz_allocate(sizeof *%s);", type->content, name, type->content, name);
    line(writer, "*%s = (%s)%s;", name, type->content, size);
    return type->reference ? format(writer, "*%s", name) : name;
}

#include "harness/codegen/emit_objects.h"

#include "harness/api/object_kinds.h"

const char *kind_constant(Writer *writer, const Kind *kind)
{
    g_autofree char *upper = g_ascii_strup(kind->label, -1);
    guint index = 0;
    g_ptr_array_find(writer->api->kinds, kind, &index);
    const char *name = format(writer, "KIND_%s", upper);
    each_of (Kind, other, writer->api->kinds)
        if (other_index < index && g_ascii_strcasecmp(other->label, kind->label) == 0)
            name = format(writer, "KIND_%s_%u", upper, index);
    if (needs_defining(writer, name))
        g_string_append_printf(writer->top, "\nenum { %s = %u };\n", name, index);
    return name;
}

/* Beside the object, a destructor gets the latest context of each kind that it takes, and zero for the rest. */
static const char *destruction(Writer *writer, const Kind *kind, const Function *destructor)
{
    const char *list = NULL, *before = "";
    each_of (Arg, arg, destructor->args) {
        const char *value = arg->type.depth > 0 ? "NULL" : format(writer, "(%s)0", arg->type.spelling);
        if (arg == function_freed_arg(destructor) && arg->type.depth == 2) {
            before = format(writer, "%s%s *pointer = (%s *)object;\n    ", before, kind->spelling, kind->spelling);
            value = "&pointer";
        } else if (arg == function_freed_arg(destructor)) {
            value = format(writer, "(%s *)object", kind->spelling);
        } else if (arg->role == ROLE_OBJECT) {
            value = format(writer, "(%s *)latest_object(%s)", arg->kind->spelling, kind_constant(writer, arg->kind));
        } else if (arg->role == ROLE_OUT_VALUE && arg->type.depth == 1 && !arg->type.reference) {
            before =
                format(writer, "%s%s out%u = (%s)0;\n    ", before, arg->type.content, arg_index, arg->type.content);
            value = format(writer, "&out%u", arg_index);
        }
        list = list ? format(writer, "%s, %s", list, value) : value;
    }
    return format(writer, "%s%s(%s)", before, destructor->name, list);
}

static const char *releaser_by(Writer *writer, const Kind *kind, const Function *destructor, bool in_place)
{
    const char *name = destructor == kind->destructor
                           ? format(writer, "%s_%s", destructor || !in_place ? "release" : "leave", kind->label)
                           : format(writer, "release_with_%s", destructor->label);
    if (!needs_defining(writer, name))
        return name;
    const char *body = destructor ? destruction(writer, kind, destructor)
                       : in_place ? "(void)object"
                                  : format(writer, "delete (%s *)object", kind->spelling);
    g_string_append_printf(writer->top, "\nstatic void %s(void *object)\n{\n    %s;\n}\n", name, body);
    return name;
}

const char *releaser_of(Writer *writer, const Kind *kind, bool in_place)
{
    return releaser_by(writer, kind, kind->destructor, in_place);
}

static const char *declared_call(Writer *writer, const Function *function)
{
    const char *name = format(writer, "call_%s", function->label);
    if (needs_defining(writer, name))
        g_string_append_printf(writer->top, "\nstatic bool %s(FuzzScript *script);\n", name);
    return format(writer, "%s(&making_script);", name);
}

/* An object that was made without data may not have the part that an accessor gives. */
static const char *calls_from_data(Writer *writer, const Kind *kind)
{
    const Function *last = kind->parser ? kind->parser : kind_accessor(kind);
    const char *before = kind->parser ? "" : calls_from_data(writer, last->subject->kind);
    return is_dropped(writer, last) ? before : format(writer, "%s        %s\n", before, declared_call(writer, last));
}

static const char *constructor_helper(Writer *writer, const Kind *kind, bool prepared)
{
    const char *name = format(writer, "%s_%s", prepared ? "prepare" : "make", kind->label);
    if (!needs_defining(writer, name))
        return name;
    const char *body = "";
    for (guint attempt = 0; attempt < (prepared ? 1 : kind->constructors->len); attempt++) {
        const Function *constructor = prepared ? kind->setup : kind->constructors->pdata[attempt];
        if (!is_dropped(writer, constructor))
            body = format(writer, "%s    if (attempt == %u)\n        %s\n", body, attempt,
                          declared_call(writer, constructor));
    }
    if (!prepared && kind_accessor(kind))
        body = format(writer, "%s    if (attempt == %u) {\n%s    }\n", body, kind->constructors->len,
                      calls_from_data(writer, kind));
    g_string_append_printf(writer->top, "\nstatic void %s(int attempt)\n{\n%s}\n", name, body);
    return name;
}

static const char *joined(Writer *writer, const char *needs, const char *more)
{
    return g_str_equal(more, "PICK_ANY")    ? needs
           : g_str_equal(needs, "PICK_ANY") ? more
                                            : format(writer, "%s | %s", needs, more);
}

const char *write_pick(Writer *writer, const Arg *arg, const char *name, const char *first, const char *second)
{
    const Kind *kind = arg->kind;
    const Function *function = writer->function;
    bool by_pointer = arg->type.depth == 1 && !arg->type.reference;
    const char *needs = arg->type.constant || arg->type.depth == 0 ? "PICK_ANY" : "PICK_WRITABLE", *make = NULL;
    if (json_flag(arg->facts, "tested") && by_pointer && !kind->stream && !kind->jump_buffer &&
        !json_count(json_member(function->facts, "preconditions")))
        needs = joined(writer, needs, choose(writer, arg, RULE_NULL, TEXTS("PICK_OR_NULL", "PICK_ANY", "PICK_ANY")));
    if (!arg->is_this && by_pointer)
        needs = joined(
            writer, needs,
            choose(writer, arg, RULE_PASSING, TEXTS("PICK_ANY", "PICK_OWNED", "PICK_OWNED", "PICK_PART", "PICK_ANY")));
    if (arg->role == ROLE_OUT_OBJECT)
        needs = joined(writer, needs, "PICK_OWNED");
    if (arg == function->subject && kind->setup && !function->is_setup) {
        needs = joined(writer, needs, choose(writer, NULL, RULE_PREPARED, TEXTS("PICK_ANY", "PICK_PREPARED")));
        bool is_prepared = rule_now(writer, NULL, RULE_PREPARED);
        make = writer->rules
                   ? choose(writer, NULL, RULE_PREPARED,
                            TEXTS(constructor_helper(writer, kind, false), constructor_helper(writer, kind, true)))
                   : constructor_helper(writer, kind, is_prepared);
    }
    line(writer, "FuzzObject *%s = pick_object(script, %s, %s, %s, %s, %s);", name, kind_constant(writer, kind),
         make ? make : constructor_helper(writer, kind, false), needs, first ? first : "NULL",
         second ? second : "NULL");
    if (arg->role == ROLE_OUT_OBJECT)
        return format(writer, "(%s **)&%s->pointer", kind->spelling, name);
    const char *pointer = format(writer, "(%s%s *)%s->pointer", arg->type.constant && writer->api->cxx ? "const " : "",
                                 kind->spelling, name);
    return by_pointer ? pointer : format(writer, "*%s", pointer);
}

static const char *keeping(Writer *writer, const Kind *kind, const char *pointer, const char *release,
                           const char *parent, bool read_only)
{
    const char *kept =
        format(writer, "keep_object(%s, %s, %s, %s)", pointer, kind_constant(writer, kind), release, parent);
    kept = read_only ? format(writer, "read_only(%s)", kept) : kept;
    if (kind->bases->len == 0)
        return format(writer, "%s;", kept);
    const char *text = format(writer, "if (FuzzObject *kept = %s) {", kept);
    each_of (Kind, base, kind->bases)
        text = format(writer, "%s\n        keep_base(static_cast<const %s *>(%s), %s, kept);", text, base->spelling,
                      pointer, kind_constant(writer, base));
    return format(writer, "%s\n    }", text);
}

static void keep_as_usual(Writer *writer, const Arg *arg, const char *pointer, const char *succeeded,
                          const char *parent)
{
    const Function *function = writer->function;
    const Kind *kind = arg ? arg->kind : function->made;
    bool in_place = arg && arg->role == ROLE_FILL, is_constant = (arg ? arg->type.constant : function->result.constant);
    if (in_place || (!arg && (function->is_constructor || function->result.depth == 0))) {
        const char *kept =
            keeping(writer, kind, pointer, releaser_of(writer, kind, in_place), in_place ? "NULL" : parent, false);
        line(writer, "%s", in_place && succeeded ? format(writer, "if (%s)\n        %s", succeeded, kept) : kept);
        return;
    }
    const char *statements[] = {"", "", "", ""};
    for (int value = KEEP_BORROWED; value < KEEP_IGNORED; value++) {
        bool is_possible = value != KEEP_OWNED || kind_can_be_owned(kind);
        if (is_possible && (writer->rules || value == rule_now(writer, arg, RULE_KEEP)))
            statements[value] =
                value == KEEP_OWNED
                    ? keeping(writer, kind, pointer, releaser_of(writer, kind, false), "NULL", false)
                    : keeping(writer, kind, pointer, "NULL", parent, is_constant || value == KEEP_READ_ONLY);
    }
    choose_line(writer, arg, RULE_KEEP, statements);
}

void write_keep(Writer *writer, const Arg *arg, const char *pointer, const char *succeeded, const char *parent)
{
    const Kind *kind = arg ? arg->kind : writer->function->made;
    bool is_open = writer->rules && kind->releasers->len > 0;
    if (is_open)
        line(writer, "if (trial_rules[%d] == 0) {", rule_number(writer, arg, RULE_RELEASE));
    if (writer->rules || rule_now(writer, arg, RULE_RELEASE) == 0)
        keep_as_usual(writer, arg, pointer, succeeded, parent);
    if (is_open)
        line(writer, "}");
    each_of (Function, releaser, kind->releasers) {
        if (!writer->rules && rule_now(writer, arg, RULE_RELEASE) != (int)releaser_index + 1)
            continue;
        if (writer->rules)
            line(writer, "if (trial_rules[%d] == %u)", rule_number(writer, arg, RULE_RELEASE), releaser_index + 1);
        const char *kept = keeping(writer, kind, pointer, releaser_by(writer, kind, releaser, false), "NULL", false);
        bool is_filled = arg && arg->role == ROLE_FILL;
        line(writer, "%s", is_filled && succeeded ? format(writer, "if (%s)\n        %s", succeeded, kept) : kept);
    }
}

#include "harness/codegen/emit_callbacks.h"

#include "common/base/text.h"
#include "harness/api/name_words.h"
#include "harness/api/object_kinds.h"

typedef struct {
    const char *buffer, *room, *count; /* of a callback that reads */
    const char *data, *size;           /* what another is given */
    const char *loan;                  /* where one that reads may put a pointer to its bytes */
    const char *list;
} Params;

static Params name_params(Writer *writer, json_object *signature)
{
    Params params = {0};
    json_each (param, json_member(signature, "params")) {
        Type type = type_from_json(json_member(param, "type"));
        const char *name = format(writer, "arg%zu", param_index);
        const char *declared =
            declaration(writer, text_matches(type.spelling, "__va_list_tag") ? "va_list" : type.spelling, name);
        params.list = params.list ? format(writer, "%s, %s", params.list, declared) : declared;
        if (type_is_bytes(&type) && !params.room) {
            params.buffer = type.constant ? params.buffer : name;
            params.data = name;
        } else if (type.base == BASE_INTEGER && type.depth == 0 && params.data && !params.room) {
            params.room = params.size = name;
        } else if ((type.base == BASE_BYTE || type.base == BASE_CHAR) && type.depth == 2 && !type.reference) {
            params.loan = name;
        } else if (type.base == BASE_INTEGER && type.depth == 1 && !type.constant) {
            params.count = name;
        }
    }
    return params;
}

/* Such a callback has no result with which to tell of the payload's end. */
static const char *read_silently(Writer *writer, const Arg *arg, const Params *params)
{
    json_object *first = json_object_array_get_idx(json_member(arg->type.signature, "params"), 0);
    Type type = type_from_json(json_member(first, "type"));
    const Kind *kind = kind_for(writer->api, writer->function, &type);
    const char *read = format(writer, "read_payload(%s, %s)", params->buffer, params->room);
    if (kind && kind->jump_buffer)
        return format(writer, "    if (%s < %s)\n        longjmp(%s(arg0), 1);\n", read, params->room,
                      kind->jump_buffer);
    return format(writer, "    memset(%s, 0, %s);\n    %s;\n", params->buffer, params->room, read);
}

/* What a callback may answer is often a family of constants that is named after the function which calls it. */
static void take_result(Writer *writer, const char *stub, bool reads)
{
    g_autofree char *prefix = g_ascii_strup(format(writer, "%s_", writer->function->short_name), -1);
    const char *known = "";
    json_each (name, json_member(writer->api->json, "constants"))
        if (g_str_has_prefix(json_object_get_string(name), prefix))
            known = format(writer, "%s, %s", known, json_object_get_string(name));
    g_string_append_printf(writer->top, "\nstatic FuzzAnswer %s_answer;\n", stub);
    line(writer, "static const int64_t %s_answers[] = {%d, %d, -1%s};", stub, reads, !reads, known);
    line(writer, "%s_answer = take_answer(script, %s_answers, FUZZ_COUNT(%s_answers));", stub, stub, stub);
}

const char *write_callback(Writer *writer, const Arg *arg, const char *name)
{
    const char *stub = format(writer, "%s_for_%s", name, writer->function->label);
    Type result = type_from_json(json_member(arg->type.signature, "result"));
    Params params = name_params(writer, arg->type.signature);
    const char *context =
        format(writer, "%s %s %s", arg->words, name_words(arg->type.spelling), writer->function->words);
    bool reads = params.buffer && params.room && words_have(context, "read* input* getc fill") &&
                 !words_have(context, "write* output*");
    const char *body = "";
    if (reads && params.count)
        body = format(writer, "    *%s = read_payload(%s, %s);\n", params.count, params.buffer, params.room);
    else if (reads && result.base == BASE_VOID)
        body = read_silently(writer, arg, &params);
    if (params.loan && !params.room && !params.count && result.base == BASE_INTEGER &&
        words_have(format(writer, "%s %s", arg->words, name_words(arg->type.spelling)), "in input* read* pull fill")) {
        body = format(writer, "    return (%s)lend_payload((void *)%s);\n", result.spelling, params.loan);
    } else if (reads && !params.count && result.base == BASE_INTEGER) {
        body = format(writer, "    return (%s)read_payload(%s, %s);\n", result.spelling, params.buffer, params.room);
    } else if (params.size && text_matches(result.spelling, "size_t")) {
        body = format(writer, "%s    return (%s)%s;\n", body, result.spelling, params.size);
    } else if (result.base != BASE_VOID) {
        take_result(writer, stub, reads);
        body = format(writer, "%s    return (%s)give_answer(&%s_answer);\n", body, result.spelling, stub);
    }
    g_string_append_printf(writer->top, "\nstatic %s %s(%s)\n{\n%s}\n", result.spelling, stub,
                           params.list ? params.list : "void", body);
    return stub;
}

#include "harness/plain/plain_input.h"

#include <string.h>

#include "harness/plain/plain_values.h"

const char *input_size(PlainPlan *plan, const Bytes *bytes)
{
    return bytes->size
               ? bytes->size
               : plan_text(plan, "strlen(%s%s)",
                           g_str_has_suffix(bytes->type, "char *") && !strstr(bytes->type, "signed") ? ""
                                                                                                     : "(const char *)",
                           bytes->data);
}

const char *input_cast(PlainPlan *plan, const char *expression, const char *from, const Type *to)
{
    bool keeps_const = to->constant || !g_str_has_prefix(from, "const ");
    bool is_same = to->base == BASE_VOID ||
                   (to->base == BASE_CHAR && g_str_has_suffix(from, "char *") && !strstr(from, "signed")) ||
                   (to->base == BASE_BYTE && !to->is_signed && g_str_has_suffix(from, "uint8_t *"));
    if (is_same && keeps_const)
        return expression;
    const char *type = to->array ? plan_text(plan, "%s%s *", to->constant ? "const " : "", to->content) : to->spelling;
    return plan_text(plan, strchr(expression, ' ') ? "(%s)(%s)" : "(%s)%s", type, expression);
}

void input_add_cleanup(Call *call, const char *statement)
{
    GPtrArray *cleanups = call->step->variants[VARIANT_CLEANUP];
    if (cleanups->len == 0)
        g_ptr_array_add(cleanups, "");
    each_of (const char, cleanup, cleanups)
        cleanups->pdata[cleanup_index] =
            (char *)plan_text(call->plan, "%s%s%s", statement, *cleanup ? "\n" : "", cleanup);
}

const char *input_allocate(Call *call, const char *name, const char *size, bool is_zeroed)
{
    PlainPlan *plan = call->plan;
    const char *variable = plan_variable(plan, name);
    /* An exception would pass over a call of free(). */
    if (plan->api->cxx) {
        add_line(call->step->prologue, plan, "std::vector<char> %s(%s);", variable, size);
        return plan_text(plan, "%s.data()", variable);
    }
    add_line(call->step->prologue, plan, is_zeroed ? "char *%s = calloc(%s, 1);" : "char *%s = malloc(%s);", variable,
             size);
    input_add_cleanup(call, plan_text(plan, "free(%s);", variable));
    return variable;
}

static const char *bytes_argument(Call *call)
{
    PlainPlan *plan = call->plan;
    const Arg *arg = call->input_arg;
    const Bytes *input = &call->input;
    if (arg->type.constant && (arg->partner || !input->size))
        return input_cast(plan, input->data, input->type, &arg->type);
    const char *size = input_size(plan, input);
    const char *copy = input_allocate(call, arg->partner ? "copy" : "text", plan_text(plan, "%s + 1", size), true);
    add_line(call->step->prologue, plan, "memcpy(%s, %s, %s);", copy, input->data, size);
    call->step->guesses_size |= !arg->partner && arg->type.base != BASE_CHAR;
    return input_cast(plan, copy, "char *", &arg->type);
}

static const char *container_argument(Call *call)
{
    PlainPlan *plan = call->plan;
    const Type *type = &call->input_arg->type;
    const char *variable = plan_variable(plan, "input"), *size = input_size(plan, &call->input);
    const char *start = plan_text(plan, "(const char *)%s", call->input.data);
    if (type->base == BASE_ISTREAM)
        add_line(call->step->prologue, plan, "std::istringstream %s(std::string(%s, %s));", variable, start, size);
    else if (strstr(type->key, "vector"))
        add_line(call->step->prologue, plan, "%s %s(%s, %s + %s);", type->key, variable, start, start, size);
    else
        add_line(call->step->prologue, plan, "std::string %s(%s, %s);", variable, start, size);
    return type->depth == 1 && !type->reference ? plan_text(plan, "&%s", variable) : variable;
}

static const char *stream_argument(Call *call)
{
    PlainPlan *plan = call->plan;
    const char *file = plan_variable(plan, "file");
    add_line(call->step->prologue, plan, "FILE *%s = fmemopen((void *)%s, %s, \"rb\");", file, call->input.data,
             input_size(plan, &call->input));
    step_add_variant(call->step, VARIANT_CLEANUP, plan_text(plan, "fclose(%s);", file));
    /* What was opened from it may close it. */
    if (call->function->made)
        step_add_variant(call->step, VARIANT_CLEANUP,
                         plan_text(plan, "if (!%s)\n    fclose(%s);", call->step->result, file));
    step_add_variant(call->step, VARIANT_CLEANUP, "");
    return file;
}

static const char *file_argument(Call *call)
{
    PlainPlan *plan = call->plan;
    GPtrArray *prologue = call->step->prologue;
    const char *descriptor = plan_variable(plan, "fd");
    add_line(prologue, plan, "int %s = memfd_create(\"input\", 0);", descriptor);
    add_line(prologue, plan, "if (pwrite(%s, %s, %s, 0) < 0)\n    abort();", descriptor, call->input.data,
             input_size(plan, &call->input));
    input_add_cleanup(call, plan_text(plan, "close(%s);", descriptor));
    if (call->input_arg->role == ROLE_DESCRIPTOR)
        return descriptor;
    const char *path = plan_variable(plan, "path");
    add_line(prologue, plan, "char %s[32];", path);
    add_line(prologue, plan, "snprintf(%s, sizeof %s, \"/proc/self/fd/%%d\", %s);", path, path, descriptor);
    return path;
}

const char *input_argument(Call *call)
{
    switch (call->input_arg->role) {
    case ROLE_BYTES:
        return bytes_argument(call);
    case ROLE_CONTAINER:
        return container_argument(call);
    case ROLE_FILE:
        return stream_argument(call);
    case ROLE_CALLBACK:
        return value_of_read_callback(call->plan, call->step, call->input_arg, call->input.data,
                                      input_size(call->plan, &call->input));
    default:
        return file_argument(call);
    }
}

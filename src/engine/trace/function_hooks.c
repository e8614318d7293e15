#include "engine/trace/function_hooks.h"

#include <unistd.h>

#include "engine/expr/expr_build.h"
#include "engine/trace/call_convention.h"
#include "engine/trace/compared_words.h"
#include "engine/trace/event_recording.h"

static void note_copy(Machine *machine, const Value *arguments)
{
    note_extent(machine, arguments[1], arguments[2]);
}

static void label_read(Machine *machine, const HookedCall *call)
{
    note_extent(machine, constant(call->arguments[1].bits, 64), call->arguments[2]);
}

static void label_pread(Machine *machine, const HookedCall *call)
{
    Value byte = text_byte(machine, constant(call->arguments[1].bits, 64), 0);
    note_position(machine, call->arguments[3], (uint64_t)source_offset(machine->graph, byte));
    label_read(machine, call);
}

static void label_seek(Machine *machine, const HookedCall *call)
{
    note_position(machine, call->arguments[1], register_bits(&machine->context, machine->arch->result));
}

// clang-format off
#define CONCRETE(text) {.name = text, .is_concrete = true}
#define SUMMARISED(text, how) {.name = text, .is_concrete = true, .summary = how}
#define SEARCHES(text, size, how) {.name = text, .is_concrete = true, .searches = true, .size_argument = size, .summary = how}
#define PARSES_FLOAT(text, how) {.name = text, .is_concrete = true, .gives_float = true, .summary = how}
#define PARSES_LONG_LONG(text, how) {.name = text, .is_concrete = true, .gives_pair = true, .summary = how}
#define DIVIDES(text, kind, op)                                                                                        \
    {.name = text, .is_concrete = true, .gives_pair = true, .division = DIVISION_OF_##kind, .division_op = op}
#define PRINTS(text, stream) {.name = text, .is_concrete = true, .stream_argument = stream}
#define COMPARES(text, bytes, ...) {.name = text, .is_concrete = true, .comparison = {.unit = bytes, .second = 1, __VA_ARGS__}}
#define STORES(text, concrete, size) {.name = text, .concrete_arguments = concrete, .size_argument = size}
#define COPIES(text, concrete) {.name = text, .concrete_arguments = concrete, .size_argument = 3, .note = note_copy}
#define NOTED(text, how) {.name = text, .note = how}
#define LABELLED(text, how) {.name = text, .label = how}
#define COMPUTES(text, function, bits) {.name = text, .is_concrete = true, .gives_float = true, .math = function, .math_bits = bits}
#define MATH(text, function) COMPUTES(text, MATH_##function, 64), COMPUTES(text "f", MATH_##function, 32)

/* The first match counts. */
static const Hook hooks[] = {
    COMPARES("memcmp", 1, .limit = 3), COMPARES("bcmp", 1, .limit = 3), COMPARES("__memcmpeq", 1, .limit = 3),
    COMPARES("strcmp", 1, .ends_at_nul = true), COMPARES("strncmp", 1, .ends_at_nul = true, .limit = 3),
    COMPARES("strcasecmp", 1, .ends_at_nul = true, .ignores_case = true),
    COMPARES("strncasecmp", 1, .ends_at_nul = true, .ignores_case = true, .limit = 3),
    COMPARES("wmemcmp", 4, .limit = 3), COMPARES("wcscmp", 4, .ends_at_nul = true),
    COMPARES("wcsncmp", 4, .ends_at_nul = true, .limit = 3),
    COMPARES("wcscasecmp", 4, .ends_at_nul = true, .ignores_case = true),
    COMPARES("wcsncasecmp", 4, .ends_at_nul = true, .ignores_case = true, .limit = 3),
    SEARCHES("strlen", 0, summarise_strlen), SEARCHES("strcasestr", 0, summarise_strcasestr),
    SEARCHES("strnlen", 2, summarise_strnlen), SEARCHES("memchr", 3, summarise_memchr),
    SEARCHES("strchr", 0, summarise_strchr), SEARCHES("strstr", 0, summarise_strstr),
    SEARCHES("memmem", 4, summarise_memmem), SEARCHES("strspn", 0, summarise_strspn),
    SEARCHES("strcspn", 0, summarise_strcspn),
    SUMMARISED("strtol", summarise_strtol), SUMMARISED("strtoul", summarise_strtol),
    PARSES_LONG_LONG("strtoll", summarise_strtol), PARSES_LONG_LONG("strtoull", summarise_strtol),
    SUMMARISED("__isoc23_strtol", summarise_c23_strtol), SUMMARISED("__isoc23_strtoul", summarise_c23_strtol),
    PARSES_LONG_LONG("__isoc23_strtoll", summarise_c23_strtol),
    PARSES_LONG_LONG("__isoc23_strtoull", summarise_c23_strtol),
    SUMMARISED("__strtol_internal", summarise_strtol), SUMMARISED("__strtoul_internal", summarise_strtol),
    PARSES_LONG_LONG("__strtoll_internal", summarise_strtol), PARSES_LONG_LONG("__strtoull_internal", summarise_strtol),
    PARSES_FLOAT("strtod", summarise_strtod), PARSES_FLOAT("__strtod_internal", summarise_strtod),
    PARSES_FLOAT("strtod_l", summarise_strtod), PARSES_FLOAT("strtof", summarise_strtof),
    PARSES_FLOAT("__strtof_internal", summarise_strtof), PARSES_FLOAT("strtof_l", summarise_strtof),

    /* libstdc++'s operator>>(std::istream &, std::string &). */
    LABELLED("_ZStrsIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx1112basic_stringIS4_S5_T1_EE",
             label_word_length),

    SUMMARISED("regexec", summarise_regexec), SUMMARISED("pcre2_match_8", summarise_pcre2_match),
    SUMMARISED("fnmatch", summarise_fnmatch),
    LABELLED("sscanf", label_sscanf), LABELLED("__isoc99_sscanf", label_sscanf), LABELLED("__isoc23_sscanf", label_sscanf),
    LABELLED("fscanf", label_fscanf), LABELLED("__isoc99_fscanf", label_fscanf), LABELLED("__isoc23_fscanf", label_fscanf),
    LABELLED("scanf", label_scanf), LABELLED("__isoc99_scanf", label_scanf), LABELLED("__isoc23_scanf", label_scanf),
    NOTED("getopt", note_getopt), NOTED("__posix_getopt", note_getopt), NOTED("getopt_long", note_getopt_long),
    NOTED("getopt_long_only", note_getopt_long), NOTED("getsubopt", note_getsubopt),

    LABELLED("read", label_read), LABELLED("recv", label_read), LABELLED("recvfrom", label_read),
    LABELLED("pread", label_pread), LABELLED("pread64", label_pread), LABELLED("lseek", label_seek),
    LABELLED("lseek64", label_seek),

    DIVIDES("__aeabi_uidiv", WORDS, OP_UDIV), DIVIDES("__aeabi_idiv", WORDS, OP_SDIV),
    DIVIDES("__aeabi_uidivmod", WORDS_WITH_REMAINDER, OP_UDIV), DIVIDES("__aeabi_idivmod", WORDS_WITH_REMAINDER, OP_SDIV),
    DIVIDES("__aeabi_uldivmod", PAIRS_WITH_REMAINDER, OP_UDIV), DIVIDES("__aeabi_ldivmod", PAIRS_WITH_REMAINDER, OP_SDIV),
    DIVIDES("__udivdi3", PAIRS, OP_UDIV), DIVIDES("__divdi3", PAIRS, OP_SDIV),
    DIVIDES("__umoddi3", PAIRS, OP_UREM), DIVIDES("__moddi3", PAIRS, OP_SREM),

    MATH("sin", SIN), MATH("cos", COS), MATH("tan", TAN), MATH("asin", ASIN), MATH("acos", ACOS), MATH("atan", ATAN),
    MATH("sinh", SINH), MATH("cosh", COSH), MATH("tanh", TANH), MATH("exp", EXP), MATH("exp2", EXP2), MATH("expm1", EXPM1),
    MATH("log", LOG), MATH("log2", LOG2), MATH("log10", LOG10), MATH("log1p", LOG1P), MATH("cbrt", CBRT), MATH("pow", POW),
    MATH("atan2", ATAN2), MATH("hypot", HYPOT), MATH("fmod", FMOD),
    {.name = "sincos", .is_concrete = true, .math_bits = 64}, {.name = "sincosf", .is_concrete = true, .math_bits = 32},

    COPIES("memcpy", 07), COPIES("memmove", 07), COPIES("mempcpy", 07), COPIES("__memcpy_chk", 017),
    COPIES("__memmove_chk", 017), COPIES("__asan_memcpy", 07), COPIES("__asan_memmove", 07),
    STORES("memset", 05, 3), STORES("__asan_memset", 05, 3), STORES("realloc", 03, 0),

    CONCRETE("malloc"), CONCRETE("calloc"), CONCRETE("free"), CONCRETE("posix_memalign"), CONCRETE("aligned_alloc"),
    CONCRETE("_Znwm*"), CONCRETE("_Znam*"), CONCRETE("_ZdlPv*"), CONCRETE("_ZdaPv*"),
    CONCRETE("printf"), CONCRETE("fprintf"), CONCRETE("vfprintf"), CONCRETE("__printf_chk"), CONCRETE("__fprintf_chk"),
    CONCRETE("__vfprintf_chk"), CONCRETE("puts"), CONCRETE("putchar"), CONCRETE("fflush"),
    PRINTS("fputs", 2), PRINTS("fwrite", 4), PRINTS("fputc", 2), PRINTS("putc", 2),
    CONCRETE("__sanitizer_cov_*"), CONCRETE("__sanitizer_weak_hook_*"), CONCRETE("__cmplog_*"), CONCRETE("__asan_*"),
    CONCRETE("__ubsan_*"), CONCRETE("__sanitizer_annotate_*"),
};
// clang-format on

const Hook *hook_named(const char *name)
{
    for (const Hook *hook = hooks; hook < hooks + G_N_ELEMENTS(hooks); hook++) {
        size_t same = 0;
        while (name[same] && name[same] == hook->name[same])
            same++;
        if (hook->name[same] == '*' || hook->name[same] == name[same])
            return hook;
    }
    return NULL;
}

/* What goes to any other stream may be read back. */
static bool is_standard_stream(Machine *machine, uint64_t stream)
{
    enum { DESCRIPTOR_WORD = 14 }; /* of glibc's FILE */
    Value descriptor;
    return memory_load(machine->memory, stream + DESCRIPTOR_WORD * machine_word_bytes(machine), sizeof(int32_t), false,
                       &descriptor) &&
           (descriptor.bits == STDOUT_FILENO || descriptor.bits == STDERR_FILENO);
}

static bool has_summary(const Hook *hook)
{
    return hook->summary || hook->division || hook->comparison.unit;
}

void hook_enter(Machine *machine, const Hook *hook)
{
    Context *context = &machine->context;
    if (hook->stream_argument &&
        !is_standard_stream(machine, call_argument(machine, hook->stream_argument - 1u).bits)) {
        /* Between the data and the stream come the sizes. */
        for (unsigned i = 1; i + 1 < hook->stream_argument; i++)
            call_forget_argument(machine, i);
        return;
    }
    if (hook->math_bits && !machine->arch->float_result)
        return;
    if (hook->size_argument) {
        Value size = call_argument(machine, hook->size_argument - 1u);
        record_concretisation(machine, size);
    }
    HookedCall call = {hook, machine_sp(machine), machine->arch->link ? register_bits(context, machine->arch->link) : 0,
                       .first_event = machine->trace->events->len};
    for (unsigned i = 0; i < G_N_ELEMENTS(call.arguments); i++) {
        if (has_summary(hook) || hook->note || hook->label)
            call.arguments[i] = call_argument(machine, i);
        if (hook->concrete_arguments >> i & 1)
            call_forget_argument(machine, i);
    }
    if (hook->math_bits)
        math_arguments(machine, call.arguments);
    if (hook->note)
        hook->note(machine, call.arguments);
    if (hook->is_concrete)
        context->concrete_call = call;
    /* Of two that are nested, as read() is in fscanf(), the outer one is the user's. */
    else if (hook->label && !context->traced_call.hook)
        context->traced_call = call;
}

void hook_leave_traced(Machine *machine)
{
    HookedCall *call = &machine->context.traced_call;
    g_steal_pointer(&call->hook)->label(machine, call);
}

static Value summarise(Machine *machine, const Hook *hook, Value result)
{
    const Value *arguments = machine->context.concrete_call.arguments;
    if (hook->comparison.unit)
        return summarise_comparison(machine, &hook->comparison, arguments, result);
    return hook->summary ? hook->summary(machine, arguments, result)
                         : summarise_division(machine, hook->division, hook->division_op, arguments);
}

void hook_leave(Machine *machine)
{
    Context *context = &machine->context;
    const Hook *hook = g_steal_pointer(&context->concrete_call.hook);
    /* A compiler that knows the callee keeps values in any register that it leaves alone. */
    for (unsigned word = 0; word < REGISTER_WORDS; word++) {
        if (context->symbolic[word])
            context->symbolic[word] = machine->arch->role(8 * word) == REGISTER_PRESERVED ||
                                      (hook->is_users && word != machine->arch->result / 8);
    }
    const Arch *arch = machine->arch;
    unsigned result_register = hook->gives_float ? arch->float_result : arch->result;
    if (hook->math_bits)
        label_math_result(machine, hook, context->concrete_call.arguments);
    if (!has_summary(hook) || !result_register)
        return;
    Value result = register_get(machine->graph, context, result_register, 64);
    Value summary = summarise(machine, hook, result);
    if (summary.width > 8 * machine_word_bytes(machine) && !hook->gives_float) {
        if (hook->gives_pair) {
            call_label_pair(machine, arch->result, arch->second_result, summary);
            return;
        }
        summary = expr_extract(machine->graph, summary, 0, 32);
    }
    if (!summary.node || summary.bits != (result.bits & width_mask(summary.width)))
        return;
    /* Where libc searches for its own use, as sscanf() does, the result only feeds its pointers. */
    if (hook->searches && call_came_from_libc(machine))
        record_concretisation(machine, summary);
    else
        register_put(context, result_register, summary);
}

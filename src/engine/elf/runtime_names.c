#include "engine/elf/runtime_names.h"

#include <glib.h>
#include <string.h>

static const char *const runtime_prefixes[] = {
    "libc.so",  "libm.so", "libpthread.so", "libstdc++.so", "libc++.so",  "libc++abi.so", "libgcc_s.so",
    "ld-linux", "ld-musl", "libasan.so",    "libubsan.so",  "libtsan.so", "libclang_rt.", "libunwind.so",
    "ld.so",    "ld-2.",   "libc-2.",       "libm-2.",      "ld-uClibc",  "libuClibc",
};

static const char *const runtime_function_prefixes[] = {
    "__interceptor_",
    "___interceptor_",
    "__sanitizer_",
    "__asan_",
    "__ubsan_",
    "__cmplog_",
    "__afl_",
    "ExecuteFilesOnyByOne",
    "_Z23MemcmpInterceptorCommon",
    "_ZL12scanf_common",
    "_ZL13printf_common",
    "_ZL17StrtolFixAndCheck",
    "_ZL11StrstrCheck",
    "_ZNK6fuzzer",
    /* The compiler's long double in software. */
    "__addtf3",
    "__subtf3",
    "__multf3",
    "__divtf3",
    "__eqtf2",
    "__letf2",
    "__getf2",
    "__floatsitf",
    "__floatunsitf",
    "__floatditf",
    "__floatunditf",
    "__fixtf",
    "__fixunstf",
    "__extendsftf2",
    "__extenddftf2",
    "__trunctf",
};

/* As mangled. They also show in the names of helpers and templates that work on the runtime's types. */
static const char *const runtime_namespaces[] = {"11__sanitizer", "6__asan",   "6__lsan",
                                                 "7__ubsan",      "8__Fuzzer", "N6fuzzer"};

static bool has_any_prefix(const char *name, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (g_str_has_prefix(name, prefixes[i]))
            return true;
    }
    return false;
}

bool is_runtime_library(const char *file_name)
{
    return has_any_prefix(file_name, runtime_prefixes, G_N_ELEMENTS(runtime_prefixes));
}

bool is_runtime_symbol(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(runtime_namespaces); i++) {
        if (g_str_has_prefix(name, "_Z") && strstr(name, runtime_namespaces[i]))
            return true;
    }
    return has_any_prefix(name, runtime_function_prefixes, G_N_ELEMENTS(runtime_function_prefixes));
}

bool is_standard_cxx_symbol(const char *name)
{
    static const char *const prefixes[] = {"_ZSt", "_ZNS", "_ZNKS", "_ZN9__gnu_cxx"};
    return has_any_prefix(name, prefixes, G_N_ELEMENTS(prefixes));
}

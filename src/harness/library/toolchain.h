/* Compiles harnesses against a build, and runs them; all in the sandbox. */
#pragma once

#include "common/base/json_helpers.h"
#include "common/spawn/sandbox.h"

/* A tail call would drop the library's frame from a stack, and its memory would pass for the harness's. */
#define TOOLCHAIN_FLAGS "-O1 -g -fno-omit-frame-pointer -fno-optimize-sibling-calls -fsanitize=address,fuzzer-no-link"
/* The checks of OSS-Fuzz's builds, but for those that AddressSanitizer makes too, and those that need RTTI. */
#define TOOLCHAIN_UNDEFINED_FLAG                                                                                       \
    "-fsanitize=array-bounds,bool,builtin,enum,return,returns-nonnull-attribute,shift,signed-integer-overflow,"        \
    "unreachable,vla-bound"
#define TOOLCHAIN_COVERAGE_FLAGS "-fprofile-instr-generate -fcoverage-mapping"
/* Unlike -w, this also lifts the errors that clang 16 and later make of old C. */
#define TOOLCHAIN_LENIENT "-Wno-everything"
/* The empty prefix makes system headers of the library's, so that only a harness is held to these errors. */
#define TOOLCHAIN_STRICT                                                                                               \
    "--system-header-prefix=", "-Werror=implicit-function-declaration", "-Werror=implicit-int",                        \
        "-Werror=int-conversion", "-Werror=incompatible-pointer-types"

/* An input can make a library look up a name or connect to an address. The sandbox has no network, but a bundle, a
 * replay and --no-sandbox do, so such a library is linked with data/harness/no-network.c. */
#define NETWORK_GUARD_FILE "no-network.cc" /* in the build's work directory, and in the bundle */
#define NETWORK_GUARD_OPTION                                                                                           \
    "-Wl,--wrap=getaddrinfo,--wrap=getnameinfo,--wrap=gethostbyname,--wrap=gethostbyname2,--wrap=gethostbyaddr,"       \
    "--wrap=getnetbyname,--wrap=gethostbyname_r,--wrap=gethostbyname2_r,--wrap=gethostbyaddr_r,--wrap=getnetbyname_r," \
    "--wrap=res_query,--wrap=res_search,--wrap=res_nquery,--wrap=res_nsearch,--wrap=connect,--wrap=sendto"

/* A usage error that names the first program that is missing, and its package. */
bool toolchain_check(GError **error);

/* What follows TOOLCHAIN_FLAGS for a library with the build's `sanitizers`. Each option has a space before it. */
char *toolchain_sanitizer_flags(const json_object *build);

/* Runs a tool that may write in `directory` and read the build. *output (optional) is the end of what it printed. */
bool toolchain_run(const json_object *build, const char *directory, char *const *argv, char **output, GError **error);
/* The same for a tool that prints much; returns all of that. */
char *toolchain_capture(const json_object *build, const char *directory, char *const *argv, GError **error);

/* {strong, weak, undefined}: the global symbols of an object file or archive. */
json_object *toolchain_symbols(const json_object *build, const char *path);

/* Writes NETWORK_GUARD_FILE and sets the build's `uses_network`, if the library calls a function that it wraps. */
bool toolchain_guard_network(json_object *build, GError **error);

/* No warning is an error unless `flags` (or NULL) say so. They come after the build's. */
bool toolchain_compile(const json_object *build, const char *source, const char *object, char *const *flags,
                       char **output, GError **error);
/* With the whole library, so that every program has the same branches. `inputs` are files and options. */
bool toolchain_link(const json_object *build, char *const *inputs, const char *program, char **output, GError **error);
/* The first lines that report an error, on one line. */
char *toolchain_errors(const json_object *build, const char *output);

/* What `aafl solve` and `aafl explain` share: a job over a corpus, made from their options. */
#pragma once

#include "common/base/json_helpers.h"
#include "engine/process/target.h"
#include "programs/aafl/command_options.h"

/* Declare as `g_auto(RequestFlags) flags = {0}`. */
typedef struct {
    char *inputs;
    char *duration;
    char *address;
} RequestFlags;

void request_flags_clear(RequestFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RequestFlags, request_flags_clear)

#define REQUEST_OPTIONS(flags)                                                                                         \
    OPTION_TEXT("input", 'i', &(flags).inputs, "INPUTS", "a sample input, or a directory of them"),                    \
        OPTION_TEXT("duration", 0, &(flags).duration, "TIME", "stop after this long (60s; 0 for no limit)"),           \
        OPTION_TEXT("address", 0, &(flags).address, "ADDR", "aim at a function, parser.c:12, a patch or 0x1234")

json_object *request_from_options(const char *kind, const RequestFlags *flags, const Options *options, GError **error);
/* The same for a target and inputs that come from elsewhere. */
json_object *request_on_inputs(const char *kind, const RequestFlags *flags, const Options *options,
                               const Target *target, char *const *inputs, GError **error);
/* This process's, without secrets, and with the arena file's `env`. Free with g_strfreev(). */
char **options_target_environment(const Options *options);

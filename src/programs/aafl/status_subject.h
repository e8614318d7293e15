/* What `aafl status` and `aafl report` are asked about, and the databases that know it. */
#pragma once

#include "common/service/host_project.h"
#include "programs/aafl/command_options.h"
#include "report/data/status_scope.h"

/* Declare as `g_auto(StatusSubject) subject = {0}`. */
typedef struct {
    StatusScope scope;
    char *arena;
    char *output;     /* of a campaign that was found by its directory */
    Project *service; /* of this host, if that is what was named */
} StatusSubject;

#define SUBJECT_OPTIONS(options)                                                                                       \
    OPTION_TEXT("output", 'o', &(options).flags[SETTING_AFL_OUTPUT_DIR], "OUT",                                        \
                "a campaign's output directory, or an arena's"),                                                       \
        OPTION_TEXT("workspace", 'w', &(options).flags[SETTING_AAFL_WORKSPACE], "DIR",                                 \
                    "where arenas are kept (~/.aafl)")

/* It creates no database. The subject borrows from the options. */
bool subject_open(StatusSubject *subject, const Options *options, GError **error);
/* scope_status(), but a usage error if what was named is not there. */
json_object *subject_status(const StatusSubject *subject, unsigned rows, GError **error);
void subject_clear(StatusSubject *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StatusSubject, subject_clear)

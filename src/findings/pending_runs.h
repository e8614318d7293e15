/* Crashes and hangs that are saved and not judged yet. They lie in pending/ of a folder of findings. */
#pragma once

#include "common/base/json_helpers.h"

/* A run that crashed or hung. */
typedef struct {
    GBytes *input;
    const char *origin; /* what ran it, such as "fuzzer", "seed" or "solver" */
    const char *source; /* the file that the input came from, or NULL */
    bool is_hang;
    int signal;         /* 0 if it is not known */
    bool is_bypassed;   /* a checksum guard was bypassed in that run */
    const char *reason; /* why the real program may not fail on it, or NULL */
} FailedRun;

/* FINDING_DIGEST_LENGTH hex digits. */
char *input_digest(GBytes *input);
/* Replaces the file in one step, with the mode that AFL++ gives to crashes. */
bool write_private_bytes(const char *path, GBytes *bytes, GError **error);

/* Once this has succeeded, a kill loses nothing. finding_folder_add() takes the input off the list. */
bool pending_save(const char *folder, const FailedRun *run, GError **error);
/* Their digests, sorted. */
GPtrArray *pending_list(const char *folder);
bool pending_has(const char *folder, const char *digest);
/* NULL if it has been judged meanwhile, or cannot be read. */
FailedRun *pending_load(const char *folder, const char *digest);
void pending_remove(const char *folder, const char *digest);

/* All but the input, as JSON. */
json_object *failed_run_note(const FailedRun *run);
/* Takes the input. */
FailedRun *failed_run_new(GBytes *input, const json_object *note);
/* The same with the input, in base64, for a job's result. */
json_object *failed_run_to_json(const FailedRun *run);
FailedRun *failed_run_from_json(const json_object *json);
/* Only for what the functions above gave. */
void failed_run_free(FailedRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FailedRun, failed_run_free)

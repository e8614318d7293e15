/* Crashes and hangs that are saved and not judged yet. They lie in pending/ of a folder of findings. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A run that crashed or hung. */
typedef struct {
    GBytes *input;
    const char *origin; /* what ran it, such as "fuzzer", "seed" or "solver" */
    const char *source; /* the file that the input came from, or NULL */
    bool is_hang;
    int signal;          /* 0 if it is not known */
    const char *program; /* what it ran in, if that was not the real program; else NULL */
    const char *reason;  /* why the real program may not fail on it, or NULL */
} FailedRun;

/* FINDING_DIGEST_LENGTH hex digits. */
char *input_digest(GBytes *input);
/* Replaces the file in one step, with the mode that AFL++ gives to crashes. */
bool write_private_bytes(const char *path, GBytes *bytes, GError **error);

/* Once this has succeeded, a kill loses nothing. finding_folder_add() takes the input off the list. */
bool pending_save(const char *folder, const FailedRun *run, GError **error);
/* Their digests, sorted. */
GPtrArray *pending_list(const char *folder);
/* NULL if it has been judged meanwhile. */
FailedRun *pending_load(const char *folder, const char *digest);
void pending_remove(const char *folder, const char *digest);

/* Only for what pending_load() gave. */
void failed_run_free(FailedRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FailedRun, failed_run_free)

/* The libFuzzer or honggfuzz that works on a corpus folder, as its command line and /proc describe it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Paths are absolute. */
typedef struct {
    pid_t pid;            /* 0 if it is known only from a command line */
    char **env;           /* NULL likewise */
    char *directory;      /* its working directory */
    char **target;        /* the program, with only the arguments that a single run needs */
    char *corpus;         /* the folder that it writes to; or NULL */
    char **seeds;         /* further folders that it reads */
    char *artifacts;      /* how the paths of its crashes begin */
    char *dictionary;     /* or NULL */
    char *inbox;          /* honggfuzz's --dynamic_input; or NULL */
    const char *deafness; /* why it does not read new inputs while it runs; or NULL */
} CorpusFuzzer;

/* NULL if none runs that this user can see. */
CorpusFuzzer *corpus_fuzzer_find(const char *corpus);
/* From the command of a fuzzer or of its target. */
CorpusFuzzer *corpus_fuzzer_parse(char *const *argv, const char *directory);
void corpus_fuzzer_free(CorpusFuzzer *fuzzer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CorpusFuzzer, corpus_fuzzer_free)

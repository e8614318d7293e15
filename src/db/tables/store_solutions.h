/*
 * Verified inputs. To deliver them: number those that have arrived, fetch the pending ones, write each under its number
 * (the same name and bytes again, after a crash), then mark it delivered.
 */
#pragma once

#include "common/records/blocker.h"
#include "db/store.h"

/* The most that one call returns; call again while it returns any. */
#define STORE_SOLUTIONS_BATCH 16

enum solution_state { SOLUTION_PENDING, SOLUTION_DELIVERED, SOLUTION_IMPORTED, SOLUTION_REJECTED };

typedef struct {
    int64_t number;
    enum solution_state state;
    GBytes *content;
    char *hash; /* SHA-256 of the content, in hex */
    char *method;
    Blocker *blocker;   /* its `input` is NULL */
    bool behind_guards; /* then `blocker` is the branch of its guard, or NULL */
    bool quick;         /* from the quick pass; then `blocker` is NULL for a by-product */
    bool of_question;
    bool replay; /* found for an earlier build */
} Solution;

/*
 * Stores an input unless the campaign has it, and marks its blocker solved, queued or not. `lease` is the token of
 * the claim whose job found it, or 0. `example` is for a template, and may be NULL.
 */
bool store_solution_add(Store *store, int64_t campaign, const Blocker *blocker, const char *method, const char *example,
                        GBytes *content, int64_t lease, GError **error);

/* Likewise for the quick pass. `blocker` is NULL for a by-product. */
bool store_quick_solution_add(Store *store, int64_t campaign, const Blocker *blocker, const char *method,
                              const char *example, GBytes *content, GError **error);

/* Likewise for an input from a patched binary. `guard` is the key of the guard to credit, or NULL if the input met
 * none. */
bool store_repair_add(Store *store, int64_t campaign, const char *guard, GBytes *content, GError **error);

/* Gives each new solution its number in the peer directory. */
bool store_solutions_number(Store *store, int64_t campaign, GError **error);

/* Each returns an array that owns its Solutions, lowest number first, from number `first` on. */
GPtrArray *store_solutions_in_state(Store *store, int64_t campaign, enum solution_state state, int64_t first,
                                    GError **error);
/* In any state: refills a peer directory that has lost files. */
GPtrArray *store_solutions_from(Store *store, int64_t campaign, int64_t first, GError **error);

/* The newest of those that the fuzzer has not rejected; at most `count`. */
GPtrArray *store_solutions_recent(Store *store, int64_t campaign, unsigned count, GError **error);

/* Has no effect on a solution that is past pending. */
bool store_solution_mark_delivered(Store *store, int64_t campaign, int64_t number, GError **error);
/* Also corrects a rejection. A negative `edges_gained` means unknown, and keeps an earlier figure. */
bool store_solution_mark_imported(Store *store, int64_t campaign, int64_t number, int edges_gained, GError **error);
/* The fuzzer ran it and kept nothing. Has no effect on an imported solution. */
bool store_solution_mark_rejected(Store *store, int64_t campaign, int64_t number, GError **error);

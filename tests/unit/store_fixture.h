/* A real private cluster, shared by the tests of one program, and a fresh campaign in it for each. */
#pragma once

#include "db/sql_query.h"
#include "db/tables/store_blockers.h"
#include "db/tables/store_campaigns.h"
#include "db/tables/store_claims.h"
#include "db/tables/store_solutions.h"
#include "engine/process/target.h"

/* Runs a call whose last argument is `&error`, and fails the test with its message. */
#define assert_ok(call)                                                                                                \
    do {                                                                                                               \
        GError *error = NULL;                                                                                          \
        bool succeeded = (call);                                                                                       \
        g_assert_no_error(error);                                                                                      \
        g_assert_true(succeeded);                                                                                      \
    } while (0)

typedef struct {
    Store *store;
    char *directory; /* holds the program, the inputs and OUT */
    char *output;
    Target *target;
    int64_t campaign;
    GArray *only; /* this campaign's id */
} Fixture;

typedef void FixtureTest(Fixture *fixture, const void *unused);
#define TEST(name) static void name(Fixture *fixture, G_GNUC_UNUSED const void *unused)

void fixture_add_test(const char *path, FixtureTest *test);
int fixture_run_tests(void);

/* Another connection to the cluster. */
Store *fixture_connect(void);
char *fixture_write(const Fixture *fixture, const char *name, const char *content);
int64_t fixture_start(const Fixture *fixture, const char *output, bool *rebuilt);

/* A blocker of the fixture's program, reached by an input with this content. */
Blocker *fixture_blocker(const Fixture *fixture, const char *key, enum severity severity, double score,
                         const char *input);
/* Takes the blocker. Returns whether it was new. */
bool fixture_offer(const Fixture *fixture, Blocker *blocker, bool force);
void fixture_queue(const Fixture *fixture, const char *key, enum severity severity, double score);
/* Asserts that the next claim is of this key, or with NULL that there is none. */
Claim *fixture_claim(const Fixture *fixture, const char *key);
void fixture_fail_next(const Fixture *fixture, const char *key);
void fixture_solve(const Fixture *fixture, const char *key, const char *content, int64_t lease);

/* Moves the times of the campaign's blockers into the past. */
void fixture_pass_time(const Fixture *fixture, double seconds);
/* $1 is the campaign. */
void fixture_assert_sql(const Fixture *fixture, const char *sql, const char *expected);
/* "KEY=STATE", by key and joined with spaces. */
void fixture_assert_states(const Fixture *fixture, const char *expected);

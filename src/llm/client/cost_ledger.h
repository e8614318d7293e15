/* Where calls are counted. The most that a request can cost is set aside before it is sent. */
#pragma once

#include "llm/client/llm_choice.h"

typedef struct Ledger Ledger;
struct Ledger {
    /* *ticket is 0 if that would pass the ceiling; *left_usd is then what could still be set aside. */
    bool (*reserve)(Ledger *ledger, const LlmChoice *choice, const LlmQuestion *question, double usd, int64_t *ticket,
                    double *left_usd, GError **error);
    /* Puts the answer's cost in the place of the reserve. A ticket that is never settled stays spent. */
    bool (*settle)(Ledger *ledger, int64_t ticket, const LlmAnswer *answer, GError **error);
};

/* For a command that has no database. */
typedef struct {
    Ledger ledger;
    double committed_usd;
    GArray *reserves; /* of double, by ticket */
} MemoryLedger;

/* `spent_usd` counts towards the choice's ceiling. */
void memory_ledger_init(MemoryLedger *memory, double spent_usd);
void memory_ledger_clear(MemoryLedger *memory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MemoryLedger, memory_ledger_clear)

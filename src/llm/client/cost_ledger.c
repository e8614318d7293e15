#include "llm/client/cost_ledger.h"

static bool reserve(Ledger *ledger, const LlmChoice *choice, G_GNUC_UNUSED const LlmQuestion *question, double usd,
                    int64_t *ticket, double *left_usd, G_GNUC_UNUSED GError **error)
{
    MemoryLedger *memory = (MemoryLedger *)ledger;
    *left_usd = choice->ceiling_usd - memory->committed_usd;
    *ticket = usd <= *left_usd ? g_array_append_val(memory->reserves, usd)->len : 0;
    memory->committed_usd += *ticket ? usd : 0;
    return true;
}

static bool settle(Ledger *ledger, int64_t ticket, const LlmAnswer *answer, G_GNUC_UNUSED GError **error)
{
    MemoryLedger *memory = (MemoryLedger *)ledger;
    memory->committed_usd += answer->cost_usd - g_array_index(memory->reserves, double, ticket - 1);
    return true;
}

void memory_ledger_init(MemoryLedger *memory, double spent_usd)
{
    *memory = (MemoryLedger){{reserve, settle}, spent_usd, g_array_new(false, false, sizeof(double))};
}

void memory_ledger_clear(MemoryLedger *memory)
{
    g_clear_pointer(&memory->reserves, g_array_unref);
}

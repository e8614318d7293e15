#include "llm/client/store_ledger.h"

#include "db/llm/store_accounts.h"

static bool reserve(Ledger *ledger, const LlmChoice *choice, const LlmQuestion *question, double usd, int64_t *ticket,
                    double *left_usd, GError **error)
{
    const StoreLedger *own = (StoreLedger *)ledger;
    CallReserve call = {.purpose = question->purpose,
                        .subject = question->subject,
                        .provider = choice->provider->name,
                        .model = choice->name,
                        .recipient = choice->recipient,
                        .most_usd = usd,
                        .ceiling_usd = choice->ceiling_usd,
                        .priced = choice->priced};
    return store_call_reserve(own->store, own->account, &call, ticket, left_usd, error);
}

static bool settle(Ledger *ledger, int64_t ticket, const LlmAnswer *answer, GError **error)
{
    CallResult result = {llm_outcome_name(answer->outcome), answer->detail, answer->input_tokens, answer->output_tokens,
                         answer->cost_usd};
    return store_call_settle(((StoreLedger *)ledger)->store, ticket, &result, error);
}

StoreLedger store_ledger(Store *store, int64_t account)
{
    return (StoreLedger){{reserve, settle}, store, account};
}

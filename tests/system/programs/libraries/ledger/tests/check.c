#include "../ledger.h"

int main(void)
{
    ledger *book = ledger_parse("Tax=7;Fee=1", 11, LEDGER_PARSE_LENIENT | LEDGER_PARSE_FOLD_CASE);
    int is_missing = ledger_lookup(book, "tax") == NULL;
    ledger_free(book);
    return is_missing;
}

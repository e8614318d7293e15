/* A list of named amounts, read from text such as "rent=500;food=-20". */
#ifndef LEDGER_H
#define LEDGER_H
#include <stddef.h>
#include <stdio.h>

#define LEDGER_PARSE_LENIENT 1
#define LEDGER_PARSE_FOLD_CASE 2

typedef struct ledger ledger;
typedef struct ledger_entry ledger_entry;
enum ledger_style { LEDGER_PLAIN, LEDGER_TABLE, LEDGER_TOTALS };
typedef int (*ledger_visitor)(const ledger_entry *entry, void *context);

ledger *ledger_new(void);
ledger *ledger_parse(const char *text, size_t size, int flags);
ledger *ledger_read(FILE *file);
void ledger_free(ledger *book);

ledger_entry *ledger_entry_new(const char *name, long amount);
void ledger_entry_free(ledger_entry *entry);
/* The ledger takes the entry over, even when it refuses it. */
int ledger_post(ledger *book, ledger_entry *entry);
/* The entry stays the ledger's. */
ledger_entry *ledger_lookup(ledger *book, const char *name);
int ledger_remove(ledger *book, const char *name);
int ledger_amount(const ledger_entry *entry, long *amount);
int ledger_visit(const ledger *book, ledger_visitor visitor, void *context);
size_t ledger_format(const ledger *book, enum ledger_style style, char *out, size_t room);
#endif

#include "ledger.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_NAME 15

struct ledger_entry {
    ledger_entry *next;
    long amount;
    char name[LONGEST_NAME + 1];
};

struct ledger {
    ledger_entry *first;
};

ledger *ledger_new(void)
{
    return calloc(1, sizeof(ledger));
}

void ledger_free(ledger *book)
{
    while (book->first) {
        ledger_entry *entry = book->first;
        book->first = entry->next;
        free(entry);
    }
    free(book);
}

ledger_entry *ledger_entry_new(const char *name, long amount)
{
    if (strlen(name) > LONGEST_NAME)
        return NULL;
    ledger_entry *entry = calloc(1, sizeof *entry);
    memcpy(entry->name, name, strlen(name));
    entry->amount = amount;
    return entry;
}

void ledger_entry_free(ledger_entry *entry)
{
    free(entry);
}

ledger_entry *ledger_lookup(ledger *book, const char *name)
{
    ledger_entry *entry = book->first;
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    return entry;
}

int ledger_post(ledger *book, ledger_entry *entry)
{
    if (ledger_lookup(book, entry->name)) {
        free(entry);
        return -1;
    }
    entry->next = book->first;
    book->first = entry;
    return 0;
}

int ledger_remove(ledger *book, const char *name)
{
    for (ledger_entry **link = &book->first; *link; link = &(*link)->next) {
        if (strcmp((*link)->name, name) == 0) {
            ledger_entry *entry = *link;
            *link = entry->next;
            free(entry);
            return 0;
        }
    }
    return -1;
}

int ledger_amount(const ledger_entry *entry, long *amount)
{
    *amount = entry->amount;
    return entry->amount < 0 ? -1 : 0;
}

int ledger_visit(const ledger *book, ledger_visitor visitor, void *context)
{
    for (const ledger_entry *entry = book->first; entry; entry = entry->next)
        if (visitor(entry, context) != 0)
            return -1;
    return 0;
}

static size_t skip_note(const char *text, size_t at, size_t size)
{
#ifdef LEDGER_DEFECT
    char *note = malloc(4);
    for (size_t length = 0; at < size && text[at] != ')'; at++)
        ((volatile char *)note)[length++] = text[at];
    free(note);
#else
    while (at < size && text[at] != ')')
        at++;
#endif
    return at + 1;
}

static size_t read_amount(const char *text, size_t at, size_t size, long *amount)
{
    int sign = at < size && text[at] == '-' ? -1 : 1;
    for (at += sign < 0; at < size && isdigit((unsigned char)text[at]) && *amount < 1000000; at++)
        *amount = *amount * 10 + text[at] - '0';
#ifdef LEDGER_UNITS
    if (at < size && (text[at] == 'k' || text[at] == 'M'))
        *amount *= text[at++] == 'k' ? 1000 : 1000000;
#endif
    *amount *= sign;
    return at < size && text[at] == '(' ? skip_note(text, at + 1, size) : at;
}

ledger *ledger_parse(const char *text, size_t size, int flags)
{
    ledger *book = ledger_new();
    for (size_t at = 0; at < size; at++) {
        char name[LONGEST_NAME + 1] = "";
        long amount = 0;
        for (size_t length = 0; at < size && length < LONGEST_NAME && isalpha((unsigned char)text[at]); at++)
            name[length++] = (char)(flags & LEDGER_PARSE_FOLD_CASE ? tolower(text[at]) : text[at]);
        int is_entry = *name && at < size && text[at] == '=';
        if (is_entry)
            at = read_amount(text, at + 1, size, &amount);
        if (is_entry && (at >= size || text[at] == ';') && strcmp(name, "subtotal") != 0) {
            ledger_post(book, ledger_entry_new(name, amount));
        } else if (!(flags & LEDGER_PARSE_LENIENT)) {
            ledger_free(book);
            return NULL;
        }
    }
    return book;
}

ledger *ledger_read(FILE *file)
{
    char text[256];
    size_t size = fread(text, 1, sizeof text, file);
    return size > 0 && size < sizeof text ? ledger_parse(text, size, 0) : NULL;
}

size_t ledger_format(const ledger *book, enum ledger_style style, char *out, size_t room)
{
    size_t used = 0;
    unsigned long total = 0;
    for (const ledger_entry *entry = book->first; entry && used < room; entry = entry->next) {
        total += (unsigned long)entry->amount;
        switch (style) {
        case LEDGER_PLAIN:
            used += (size_t)snprintf(out + used, room - used, "%s=%ld;", entry->name, entry->amount);
            break;
        case LEDGER_TABLE:
            used += (size_t)snprintf(out + used, room - used, "%-16s %s\n", entry->name, entry->amount < 0 ? "-" : "+");
            break;
        case LEDGER_TOTALS:
            used += (size_t)snprintf(out + used, room - used, "%lu\n", total);
            break;
        }
    }
    return used < room ? used : 0;
}

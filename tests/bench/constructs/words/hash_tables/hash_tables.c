/* A key in a chained table that compares hashes first, and a value in the table of hsearch.
 * Build: cc -O2 -I.. hash_tables.c. Input: stdin. */
#define _GNU_SOURCE
#include <search.h>
#include <string.h>

#include "goal.h"

struct setting {
    struct setting *next;
    uint64_t hash;
    int number;
    char *name;
};
static struct setting *buckets[509];

static uint64_t hash_of(const char *text)
{
    uint64_t hash = 0xCBF29CE484222325;
    while (*text)
        hash = (hash ^ (uint8_t)*text++) * 0x100000001B3;
    return hash;
}

static int look_up(const char *name)
{
    uint64_t hash = hash_of(name);
    for (const struct setting *entry = buckets[hash % 509]; entry; entry = entry->next) {
        if (entry->hash == hash && strcmp(entry->name, name) == 0)
            return entry->number;
    }
    return -1;
}

int main(void)
{
    static char *keys[] = {"listen", "backlog", "keepalive_timeout", "compression", "log_format", "workers"};
    static char *values[] = {"none", "deflate", "brotli", "zstandard"};
    for (int i = 0; i < 6; i++) {
        struct setting *entry = malloc(sizeof *entry), **bucket = &buckets[hash_of(keys[i]) % 509];
        *entry = (struct setting){*bucket, hash_of(keys[i]), i, strdup(keys[i])};
        *bucket = entry;
    }
    hcreate(200);
    for (int i = 0; i < 4; i++)
        hsearch((ENTRY){values[i], &values[i]}, ENTER);

    char line[80], *key, *value;
    if (!fgets(line, sizeof line, stdin) || !(key = strtok(line, "=")) || !(value = strtok(NULL, "\n")))
        return 1;
    if (look_up(key) != 3)
        return 1;
    goal("key");
    ENTRY *found = hsearch((ENTRY){value, NULL}, FIND);
    if (found && found->data == &values[3])
        goal("value");
    return 0;
}

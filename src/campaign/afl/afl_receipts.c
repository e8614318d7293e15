#include "campaign/afl/afl_receipts.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

char *afl_receipts_path(const char *instance)
{
    return g_build_filename(instance, "aafl_receipts", NULL);
}

void afl_receipts_read(const char *instance, long *offset, AflReceiptFunc func, void *data)
{
    g_autofree char *path = afl_receipts_path(instance);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    if (fseek(file, 0, SEEK_END) == 0 && ftell(file) < *offset)
        *offset = 0; /* the instance was begun afresh */
    char line[NAME_MAX + 32];
    for (bool more = fseek(file, *offset, SEEK_SET) == 0; more && fgets(line, sizeof line, file);) {
        more = g_str_has_suffix(line, "\n");
        char *entry;
        int64_t number = g_ascii_strtoll(line, &entry, 10);
        if (more)
            *offset = ftell(file);
        if (more && *entry == ' ' && number >= 0 && number < INT32_MAX)
            func(number, *g_strstrip(entry) ? entry : NULL, data);
    }
    fclose(file);
}

static void note_number(int64_t number, const char *entry, void *next)
{
    (void)entry;
    *(int64_t *)next = number + 1;
}

int64_t afl_receipts_next_number(const char *instance)
{
    int64_t next = 0;
    afl_receipts_read(instance, &(long){0}, note_number, &next);
    return next;
}

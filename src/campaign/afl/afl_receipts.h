/* What our mutator module reports about the solutions that it ran in one instance. */
#pragma once

#include <glib.h>
#include <stdint.h>

char *afl_receipts_path(const char *instance);

/* `entry` is the solution's name in the queue, or NULL if afl-fuzz did not keep it. */
typedef void (*AflReceiptFunc)(int64_t number, const char *entry, void *data);

/* Reads on from *offset, and advances it. */
void afl_receipts_read(const char *instance, long *offset, AflReceiptFunc func, void *data);

/* The number after the last receipt. */
int64_t afl_receipts_next_number(const char *instance);

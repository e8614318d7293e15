/* The lines that aafl check prints. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int failures;
} Verdicts;

void verdict_ok(const char *subject, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The message gives the cause, then the remedy. A lack that is not `fatal` is a warning. */
void verdict_lack(Verdicts *verdicts, bool fatal, const char *subject, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Runs `check` with the rights of that account if we are root and it exists, else with our own. */
void verdicts_as(Verdicts *verdicts, const char *user, void (*check)(Verdicts *verdicts, const void *data),
                 const void *data);

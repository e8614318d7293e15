/* The one GError domain. A message is a single line: the cause, then the remedy. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define AAFL_ERROR (aafl_error_quark())

enum aafl_error {
    AAFL_ERROR_FAILED = 1, /* something went wrong while working */
    AAFL_ERROR_USAGE = 2,  /* the user must change the command, a setting or the target */
    AAFL_ERROR_FOUND = 3,  /* there are findings, and the user asked for that to be a failure */
};

GQuark aafl_error_quark(void);

/* Each sets *error and returns false. fail_errno() appends the text of errno. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* True if `count` is 0. Else an AAFL_ERROR_FOUND that says where they are. */
bool fail_if_found(unsigned count, const char *place, GError **error);

/* The code of an AAFL_ERROR, else 1. */
int error_exit_status(const GError *error);

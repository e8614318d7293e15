#include "common/base/error.h"

#include <errno.h>

G_DEFINE_QUARK(aafl_error, aafl_error)

bool fail(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(AAFL_ERROR, AAFL_ERROR_FAILED, format, args));
    va_end(args);
    return false;
}

bool fail_usage(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(AAFL_ERROR, AAFL_ERROR_USAGE, format, args));
    va_end(args);
    return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list args;
    va_start(args, format);
    g_autofree char *what = g_strdup_vprintf(format, args);
    va_end(args);
    return fail(error, "%s: %s", what, cause);
}

bool fail_if_found(unsigned count, const char *place, GError **error)
{
    if (count > 0)
        g_set_error(error, AAFL_ERROR, AAFL_ERROR_FOUND, "there %s %u finding%s; see %s", count == 1 ? "is" : "are",
                    count, count == 1 ? "" : "s", place);
    return count == 0;
}

int error_exit_status(const GError *error)
{
    return error->domain == AAFL_ERROR ? error->code : 1;
}

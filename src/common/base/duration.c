#include "common/base/duration.h"

#include <string.h>

#include "common/base/error.h"

#define DIGITS "0123456789"
#define BLANKS " \t"

static const struct {
    const char *const *names;
    double seconds;
} units[] = {
    {(const char *const[]){"d", "day", "days", NULL}, 86400},
    {(const char *const[]){"h", "hr", "hrs", "hour", "hours", NULL}, 3600},
    {(const char *const[]){"m", "min", "mins", "minute", "minutes", NULL}, 60},
    {(const char *const[]){"s", "sec", "secs", "second", "seconds", NULL}, 1},
    {(const char *const[]){"ms", NULL}, 0.001},
};

/* strtod() alone would also take signs, "inf" and hex. */
static bool take_number(const char **text, double *number)
{
    g_autofree char *digits = g_strndup(*text, strspn(*text, DIGITS "."));
    char *end = NULL;
    *number = g_ascii_strtod(digits, &end);
    *text += end - digits;
    *text += strspn(*text, BLANKS);
    return end > digits && !*end;
}

/* The unit in seconds; 0 if it is none. */
static double take_unit(const char **text)
{
    size_t length = strcspn(*text, DIGITS BLANKS);
    g_autofree char *name = g_ascii_strdown(*text, (gssize)length);
    *text += length;
    *text += strspn(*text, BLANKS);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_strv_contains(units[i].names, name))
            return units[i].seconds;
    return 0;
}

static bool add_up(const char *text, double *total)
{
    double last_unit = G_MAXDOUBLE;
    text += strspn(text, BLANKS);
    do {
        double number = 0;
        if (!take_number(&text, &number))
            return false;
        bool bare = !*text && last_unit == G_MAXDOUBLE;
        double unit = bare ? 1 : take_unit(&text);
        if (unit == 0 || unit >= last_unit)
            return false;
        *total += number * unit;
        last_unit = unit;
    } while (*text);
    return true;
}

bool duration_parse(const char *text, const char *what, double *seconds, GError **error)
{
    double total = 0;
    if (!add_up(text, &total))
        return fail_usage(error, "%s is \"%.80s\"; give seconds, or a time such as 0.5s, 5m, 1h30m or 2d", what, text);
    if (total > DURATION_MAX_SECONDS)
        return fail_usage(error, "%s is \"%.80s\"; give at most %.0fd", what, text, DURATION_MAX_SECONDS / 86400);
    *seconds = total;
    return true;
}

char *duration_format(double seconds)
{
    long tenths = (long)(MAX(seconds, 0) * 10 + 0.5);
    long whole = (tenths + 5) / 10;
    if (tenths < 100 && tenths % 10)
        return g_strdup_printf("%ld.%lds", tenths / 10, tenths % 10);
    if (whole < 60)
        return g_strdup_printf("%lds", whole);
    if (whole < 3600)
        return g_strdup_printf("%ldm%02lds", whole / 60, whole % 60);
    if (whole < 86400)
        return g_strdup_printf("%ldh%02ldm", whole / 3600, whole % 3600 / 60);
    return g_strdup_printf("%ldd%02ldh", whole / 86400, whole % 86400 / 3600);
}

double seconds_now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

double seconds_since_epoch(void)
{
    return (double)g_get_real_time() / G_USEC_PER_SEC;
}

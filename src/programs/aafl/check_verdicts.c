#include "programs/aafl/check_verdicts.h"

#include <grp.h>
#include <pwd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/text.h"

#define MOST_STATUS 100

G_GNUC_PRINTF(3, 0) static void print_verdict(const char *word, const char *subject, const char *format, va_list args)
{
    g_autofree char *message = g_strdup_vprintf(format, args);
    print_line("%-7s %s: %s", word, subject, message);
}

void verdict_ok(const char *subject, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_verdict("ok", subject, format, args);
    va_end(args);
}

void verdict_lack(Verdicts *verdicts, bool fatal, const char *subject, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_verdict(fatal ? "FAILED" : "warning", subject, format, args);
    va_end(args);
    verdicts->failures += fatal;
}

/* The change leaves this process undumpable, so that user cannot read root's settings out of it. */
static bool become(const struct passwd *account)
{
    return chdir("/") == 0 && initgroups(account->pw_name, account->pw_gid) == 0 && setgid(account->pw_gid) == 0 &&
           setuid(account->pw_uid) == 0;
}

void verdicts_as(Verdicts *verdicts, const char *user, void (*check)(Verdicts *verdicts, const void *data),
                 const void *data)
{
    const struct passwd *account = geteuid() == 0 && user ? getpwnam(user) : NULL;
    if (!account) {
        check(verdicts, data);
        return;
    }
    pid_t child = fork();
    if (child == 0) {
        Verdicts own = {0};
        if (become(account))
            check(&own, data);
        else
            verdict_lack(&own, true, user, "cannot become this user; run aafl check as that user");
        _exit(MIN(own.failures, MOST_STATUS));
    }
    int status = 0;
    if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && WIFEXITED(status))
        verdicts->failures += WEXITSTATUS(status);
    else
        verdict_lack(verdicts, true, user, "the checks as this user did not finish; try again");
}

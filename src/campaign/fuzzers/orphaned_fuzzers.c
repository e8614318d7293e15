#include "campaign/fuzzers/orphaned_fuzzers.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "campaign/afl/afl_process.h"
#include "common/base/files.h"

enum { OPTION, LOCK, OWNER, MARK, OPTIONS };

/* Two fuzzers with the same mark are interchangeable. */
static char *mark_of(const Plan *plan, int index)
{
    g_autoptr(json_object) whole = plan_to_json(plan), part = json_object_new_object();
    json_share(part, whole, "options", "cmplog", "fuzzers", "afl_fuzz", NULL);
    json_set_texts(part, "argv", plan->target->argv);
    json_set_integer(part, "index", index);
    const char *text = json_line(part);
    char *mark = sha256_of_bytes(text, strlen(text));
    mark[16] = '\0';
    return mark;
}

char **orphans_options(const Plan *plan, int index)
{
    char **options = g_new0(char *, OPTIONS + 1);
    options[OPTION] = g_strdup(REAPER_ADOPTABLE);
    options[LOCK] = plan_state_path(plan, "stalld.lock");
    options[OWNER] = g_strdup_printf("%d", (int)getppid());
    options[MARK] = mark_of(plan, index);
    return options;
}

/* The options of the process, if it is an adoptable reaper of this user's; else NULL. */
static char **options_of(const char *process)
{
    g_autofree char *path = path_join("/proc", process, "cmdline"), *line = NULL;
    gsize size = 0;
    struct stat status;
    if (stat(path, &status) < 0 || status.st_uid != geteuid() || !g_file_get_contents(path, &line, &size, NULL) ||
        !g_str_has_suffix(line, "/aafl-reaper"))
        return NULL;
    g_auto(GStrv) options = g_new0(char *, OPTIONS + 1);
    const char *word = line;
    for (int i = 0; i < OPTIONS && (word += strlen(word) + 1) < line + size; i++)
        options[i] = g_strdup(word);
    return options[MARK] && g_str_equal(options[OPTION], REAPER_ADOPTABLE) ? g_steal_pointer(&options) : NULL;
}

/* Puts the reaper's pidfd in `found` if it matches one of the plan's fuzzers, and returns whether it did. */
static bool place(const Plan *plan, char **options, int pidfd, int *found)
{
    for (int i = 0; i < plan->fuzzers; i++) {
        g_auto(GStrv) wanted = orphans_options(plan, i);
        if (!g_str_equal(options[LOCK], wanted[LOCK]))
            return false;
        if (found[i] < 0 && g_strv_equal((const char *const *)options, (const char *const *)wanted)) {
            found[i] = pidfd;
            return true;
        }
    }
    syscall(SYS_pidfd_send_signal, pidfd, SIGTERM, NULL, 0);
    return false;
}

int *orphans_find(const Plan *plan)
{
    int *found = g_new(int, plan->fuzzers);
    for (int i = 0; i < plan->fuzzers; i++)
        found[i] = -1;
    g_autoptr(GDir) processes = plan->parent_output ? NULL : g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        /* The pidfd is opened first, so that it cannot come to mean a later process with the same number. */
        int pidfd = g_ascii_isdigit(*name) ? (int)syscall(SYS_pidfd_open, g_ascii_strtoll(name, NULL, 10), 0) : -1;
        g_auto(GStrv) options = pidfd < 0 ? NULL : options_of(name);
        if (pidfd >= 0 && !(options && place(plan, options, pidfd, found)))
            close(pidfd);
    }
    return found;
}

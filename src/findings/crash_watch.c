#include "findings/crash_watch.h"

#include <string.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_instance.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "findings/finding_announcer.h"

#define LOOK_SECONDS 1.0
#define MOST_INPUT_BYTES (100 << 20) /* the most that AFL++ can be built for */
#define ID_LENGTH 16

struct CrashWatch {
    const Plan *plan;
    Announcer *announcer;
    GHashTable *seen; /* paths */
    Timer *timer;
};

static char *kind_of(const char *name)
{
    g_autofree char *digits = text_capture(name, "(?:^|,)sig:(\\d{1,2})(?:,|$)");
    const char *signal = digits ? sigabbrev_np((int)g_ascii_strtoll(digits, NULL, 10)) : NULL;
    return signal ? g_strconcat("SIG", signal, NULL) : g_strdup("crash");
}

/* Its content names a crash, so one that two instances have saved counts once. */
static bool announce(CrashWatch *watch, const char *path, const char *name)
{
    g_autoptr(GBytes) content = read_bytes(path, MOST_INPUT_BYTES);
    if (!content || g_bytes_get_size(content) == 0) /* afl-fuzz has yet to write it */
        return false;
    g_autofree char *id = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content), *kind = kind_of(name);
    id[ID_LENGTH] = '\0';
    json_object *finding = json_object_new_object();
    json_set_text(finding, "id", id);
    json_set_text(finding, "kind", kind);
    json_set_text(finding, "path", path);
    json_set_text(finding, "target", watch->plan->target->program);
    g_autofree char *message = g_strdup_printf("%s on %s", kind, path);
    announcer_tell(watch->announcer, finding, message);
    return true;
}

static void look(void *data)
{
    CrashWatch *watch = data;
    g_auto(GStrv) instances = afl_instances(watch->plan->output);
    for (char **instance = instances; *instance; instance++) {
        g_autofree char *directory = path_join(*instance, "crashes");
        g_autoptr(GDir) folder = g_dir_open(directory, 0, NULL);
        for (const char *name; folder && (name = g_dir_read_name(folder));) {
            g_autofree char *path = path_join(directory, name);
            bool is_input = name[0] != '.' && !g_str_equal(name, "README.txt");
            if (is_input && !g_hash_table_contains(watch->seen, path) && announce(watch, path, name))
                g_hash_table_add(watch->seen, g_steal_pointer(&path));
        }
    }
}

CrashWatch *crash_watch_new(sd_event *loop, const Plan *plan, const Settings *settings)
{
    g_autofree char *state = plan_state_path(plan, NULL), *folder = g_path_get_basename(plan->output);
    CrashWatch *watch = g_new(CrashWatch, 1);
    *watch = (CrashWatch){.plan = plan,
                          .announcer = announcer_new(state, plan->name ? plan->name : folder, settings),
                          .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          .timer = timer_new(loop, look, watch)};
    look(watch);
    announcer_start(watch->announcer, loop);
    timer_every(watch->timer, LOOK_SECONDS);
    return watch;
}

void crash_watch_free(CrashWatch *watch)
{
    if (!watch)
        return;
    look(watch);
    timer_free(watch->timer);
    announcer_free(watch->announcer);
    g_hash_table_unref(watch->seen);
    g_free(watch);
}

unsigned crashes_in(const char *output)
{
    g_auto(GStrv) instances = afl_instances(output);
    unsigned count = 0;
    for (char **instance = instances; *instance; instance++)
        count += afl_file_count_inputs(*instance, "crashes");
    return count;
}

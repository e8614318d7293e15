#include "common/job/job_answer.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"

json_object *job_await_turn(const json_object *request)
{
    g_autofree char *path = path_join(json_text(request, "scratch"), JOB_TURN_FILE);
    char signal_byte;
    if (TEMP_FAILURE_RETRY(read(JOB_TURN_DESCRIPTOR, &signal_byte, 1)) != 1)
        return NULL;
    json_object *turn = json_object_from_file(path);
    unlink(path);
    return turn;
}

void job_report(const char *kind, json_object *value)
{
    g_autoptr(json_object) line = json_object_new_object();
    json_object_object_add(line, kind, value);
    if (puts(json_line(line)) < 0 || fflush(stdout) != 0)
        exit(EXIT_FAILURE); /* nobody is listening */
}

int job_report_end(json_object *done, const GError *error)
{
    if (done) {
        job_report("done", done);
        return 0;
    }
    json_object *failure = json_object_new_object();
    json_set_text(failure, "message", error->message);
    json_set_flag(failure, "usage", error_exit_status(error) == 2);
    job_report("error", failure);
    return error_exit_status(error);
}

static void pass_on(enum log_level level, const char *message)
{
    job_report(level == LEVEL_INFO ? "info" : "warning", json_object_new_string(message));
}

bool job_start_log(const json_object *request, GError **error)
{
    if (!log_setup(json_flag(request, "debug") ? LEVEL_DEBUG : LEVEL_INFO, NULL, error))
        return false;
    log_divert(pass_on);
    return true;
}

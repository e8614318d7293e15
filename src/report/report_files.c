#include "report/report_files.h"

#include <stdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "report/data/lcov_export.h"
#include "report/data/line_coverage.h"
#include "report/data/report_content.h"
#include "report/data/wording.h"
#include "report/html/coverage_plot.h"
#include "report/html/html_page.h"
#include "report/html/markup.h"
#include "report/text/status_text.h"

#define LONGEST_NAME_BYTES 200

enum { FILE_JSON, FILE_PLOT, FILE_LCOV, FILE_PAGE, FILES };

/* Each file of a report is recognised by a mark near its start. */
static const struct {
    const char *name, *mark;
} files[FILES] = {
    {"report.json", "\"generator\": \"aafl |\"run_directory\": "},
    {"coverage.svg", MARKUP_GENERATOR},
    {"coverage.lcov", "\\A" LCOV_TEST_PREFIX},
    {REPORT_PAGE, MARKUP_GENERATOR},
};

static bool is_foreign(const char *path, const char *mark)
{
    char start[1024] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    bool was_read = file && fread(start, 1, sizeof start - 1, file) > 0;
    if (file)
        fclose(file);
    return g_file_test(path, G_FILE_TEST_EXISTS) && !(was_read && text_matches(start, mark));
}

bool publish_check_place(const char *directory, GError **error)
{
    for (int i = 0; i < FILES; i++) {
        g_autofree char *path = path_join(directory, files[i].name);
        if (is_foreign(path, files[i].mark))
            return fail_usage(error, "%s is there, and is not aafl's; move it, or choose another directory", path);
    }
    return true;
}

/* A campaign that is resumed counts as another, since its report has nothing that tells it from a new one. */
ResultFolder *publish_open(const json_object *report, const char *directory)
{
    g_autofree char *owner = project_is_arena(report)
                                 ? g_strdup(json_text(report, "uuid"))
                                 : g_strjoin(" ", json_text(report, "id"), json_text(report, "started_at"), NULL);
    return result_folder_open(directory, owner);
}

bool publish_report_in(json_object *report, ResultFolder *folder, GError **error)
{
    g_autoptr(json_object) printable = json_printable(report);
    g_autofree char *lcov = project_is_arena(report)               ? lcov_of_arena(report)
                            : json_member(report, "line_coverage") ? line_coverage_read(json_text(report, "output"))
                                                                   : NULL;
    g_autofree char *json = report_status_json(report), *plot = plot_svg(printable);
    g_autofree char *page = page_html(printable, plot, lcov);
    const char *contents[FILES] = {json, plot, lcov, page};
    for (int i = 0; i < FILES; i++) {
        g_autofree char *path = result_folder_path(folder, files[i].name);
        if (is_foreign(path, files[i].mark))
            log_warning("%s is not aafl's, and is left as it is", path);
        else if (!(contents[i] ? result_folder_put_text(folder, files[i].name, contents[i], error)
                               : result_folder_withdraw(folder, files[i].name, error)))
            return false;
    }
    return result_folder_save(folder, error);
}

bool publish_report(json_object *report, const char *directory, GError **error)
{
    g_autoptr(ResultFolder) folder = publish_open(report, directory);
    return make_directory(directory, 0777, error) && publish_report_in(report, folder, error);
}

char *publish_in_logs(Store *store, int64_t campaign, const char *log_directory, GError **error)
{
    g_autoptr(json_object) report = report_of_campaign(store, campaign, NULL, error);
    if (!report)
        return NULL;
    /* Whatever the project's name, the report gets one directory right below the log directory. */
    g_autofree char *name = g_strdelimit(g_strndup(json_text(report, "name"), LONGEST_NAME_BYTES), "/", '-');
    g_autofree char *directory = path_join(log_directory, name[strspn(name, ".")] ? name : "campaign");
    return publish_check_place(directory, error) && publish_report(report, directory, error)
               ? path_join(directory, REPORT_PAGE)
               : NULL;
}

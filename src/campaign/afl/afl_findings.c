#include "campaign/afl/afl_findings.h"

#include <string.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_instance.h"
#include "common/base/lists.h"
#include "common/base/text.h"

typedef struct {
    AflFinding finding;
    unsigned last_scan; /* the last scan of its folder that saw the file */
} File;

/* The crashes/ or hangs/ of one instance. */
typedef struct {
    char *path;
    AflFolderStamp stamp;
    unsigned scans;
    GHashTable *files;  /* owns the Files, by name */
    GPtrArray *pending; /* the Files that are not dealt with */
} Folder;

struct AflFindings {
    char *output; /* NULL if it lists one instance */
    enum afl_finding_kind kind;
    GPtrArray *folders;
    bool lists_earlier_runs;
};

const char *afl_findings_folder(enum afl_finding_kind kind)
{
    return kind == AFL_CRASHES ? "crashes" : "hangs";
}

int afl_signal_in_name(const char *name)
{
    g_autofree char *digits = text_capture(name, "(?:^|,)sig:(\\d{1,2})(?!\\d)");
    return digits ? (int)g_ascii_strtoll(digits, NULL, 10) : 0;
}

char *afl_finding_signal(const AflFinding *finding)
{
    int signal = afl_signal_in_name(finding->name);
    const char *abbreviation = signal ? sigabbrev_np(signal) : NULL;
    return abbreviation ? g_strconcat("SIG", abbreviation, NULL) : NULL;
}

static void file_free(void *data)
{
    File *file = data;
    g_free(file->finding.path);
    g_free(file);
}

static void folder_free(void *data)
{
    Folder *folder = data;
    g_ptr_array_unref(folder->pending);
    g_hash_table_unref(folder->files);
    g_free(folder->path);
    g_free(folder);
}

static void include_folder(AflFindings *findings, const char *instance, const char *name)
{
    g_autofree char *path = g_build_filename(instance, name, NULL);
    each_of (const Folder, known, findings->folders)
        if (g_str_equal(known->path, path))
            return;
    Folder *folder = g_new(Folder, 1);
    *folder = (Folder){.path = g_steal_pointer(&path),
                       .files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, file_free),
                       .pending = g_ptr_array_new()};
    g_ptr_array_add(findings->folders, folder);
}

static void include_instance(AflFindings *findings, const char *instance)
{
    const char *current = afl_findings_folder(findings->kind);
    include_folder(findings, instance, current);
    g_autoptr(GDir) entries = findings->lists_earlier_runs ? g_dir_open(instance, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_prefix(name, current) && name[strlen(current)] == '.')
            include_folder(findings, instance, name);
}

AflFindings *afl_findings_in_output(const char *output, enum afl_finding_kind kind)
{
    AflFindings *findings = g_new(AflFindings, 1);
    *findings = (AflFindings){g_strdup(output), kind, .folders = g_ptr_array_new_with_free_func(folder_free)};
    return findings;
}

AflFindings *afl_findings_of_all_runs(const char *output, enum afl_finding_kind kind)
{
    AflFindings *findings = afl_findings_in_output(output, kind);
    findings->lists_earlier_runs = true;
    return findings;
}

AflFindings *afl_findings_in_instance(const char *instance, enum afl_finding_kind kind)
{
    AflFindings *findings = afl_findings_in_output(NULL, kind);
    include_instance(findings, instance);
    return findings;
}

void afl_findings_free(AflFindings *findings)
{
    if (!findings)
        return;
    g_ptr_array_unref(findings->folders);
    g_free(findings->output);
    g_free(findings);
}

static File *add_file(Folder *folder, const char *name)
{
    char *path = g_build_filename(folder->path, name, NULL);
    File *file = g_new(File, 1);
    *file = (File){.finding = {path, path + strlen(path) - strlen(name)}};
    g_hash_table_insert(folder->files, (char *)file->finding.name, file);
    return file;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(File *const *)left)->finding.name, (*(File *const *)right)->finding.name);
}

static gboolean has_gone(G_GNUC_UNUSED void *name, void *file, void *folder)
{
    return ((const File *)file)->last_scan != ((const Folder *)folder)->scans;
}

static void scan(Folder *folder)
{
    folder->scans++;
    GPtrArray *arrivals = g_ptr_array_new();
    g_autoptr(GDir) directory = g_dir_open(folder->path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        if (!afl_file_is_input(name))
            continue;
        File *file = g_hash_table_lookup(folder->files, name);
        if (!file)
            g_ptr_array_add(arrivals, file = add_file(folder, name));
        file->last_scan = folder->scans;
    }
    g_autoptr(GPtrArray) earlier = folder->pending;
    folder->pending = g_ptr_array_new();
    each_of (File, file, earlier)
        if (!has_gone(NULL, file, folder))
            g_ptr_array_add(folder->pending, file);
    g_ptr_array_sort(arrivals, compare_names);
    g_ptr_array_extend_and_steal(folder->pending, arrivals);
    g_hash_table_foreach_remove(folder->files, has_gone, folder);
}

static void offer_pending(Folder *folder, AflFindingFunc func, void *data)
{
    int kept = 0;
    each_of (File, file, folder->pending)
        if (!func(&file->finding, data))
            folder->pending->pdata[kept++] = file;
    g_ptr_array_set_size(folder->pending, kept);
}

unsigned afl_findings_refresh(AflFindings *findings, AflFindingFunc func, void *data)
{
    g_auto(GStrv) instances = findings->output ? afl_instances(findings->output) : NULL;
    for (char **instance = instances; instance && *instance; instance++)
        include_instance(findings, *instance);
    unsigned count = 0;
    each_of (Folder, folder, findings->folders) {
        if (afl_folder_needs_scan(&folder->stamp, folder->path))
            scan(folder);
        if (func)
            offer_pending(folder, func, data);
        count += g_hash_table_size(folder->files);
    }
    return count;
}

unsigned afl_findings_count(const char *output, enum afl_finding_kind kind)
{
    g_autoptr(AflFindings) findings = afl_findings_in_output(output, kind);
    return afl_findings_refresh(findings, NULL, NULL);
}

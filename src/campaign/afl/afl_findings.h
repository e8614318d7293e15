/* The inputs that afl-fuzz has saved in crashes/ or hangs/. Whatever lists or counts them does so here. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum afl_finding_kind { AFL_CRASHES, AFL_HANGS, AFL_FINDING_KINDS };

/* The name of the kind's folder in an instance. */
const char *afl_findings_folder(enum afl_finding_kind kind);

/* The field in the name of a crash that aafl repaired and confirmed. */
#define AFL_REPAIRED_FIELD ",op:aafl-repair"
/* The field in the name of a finding's input that aafl has copied there. The finding's id follows. */
#define AFL_FINDING_FIELD ",op:aafl,finding:"

typedef struct {
    char *path;
    const char *name; /* the end of `path` */
} AflFinding;

/* 0 if it tells none. */
int afl_signal_in_name(const char *name);
/* Such as "SIGSEGV"; NULL if the file's name tells no signal. */
char *afl_finding_signal(const AflFinding *finding);

/* An incremental listing of one kind of finding. It is empty until its first refresh. */
typedef struct AflFindings AflFindings;

/* Lists every instance in an output directory, including those that appear later. */
AflFindings *afl_findings_in_output(const char *output, enum afl_finding_kind kind);
/* The same, with the folders such as crashes.DATE in which afl-fuzz sets aside those of earlier runs. */
AflFindings *afl_findings_of_all_runs(const char *output, enum afl_finding_kind kind);
AflFindings *afl_findings_in_instance(const char *instance, enum afl_finding_kind kind);
void afl_findings_free(AflFindings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AflFindings, afl_findings_free)

/*
 * Returns whether the finding is dealt with. If not, as when afl-fuzz has yet to write the file's content, the next
 * refresh offers it again. The finding stays valid until that refresh.
 */
typedef bool (*AflFindingFunc)(const AflFinding *finding, void *data);

/*
 * Offers `func`, which may be NULL, each finding that is not dealt with, and returns how many findings there are in
 * all. Files that arrived together come in the order of their names. A file that has gone is forgotten, so it is
 * offered again if it comes back. No file is opened, and a folder that has not changed costs one stat().
 */
unsigned afl_findings_refresh(AflFindings *findings, AflFindingFunc func, void *data);

/* The number of findings in all instances of an output directory, for a caller that asks only once. */
unsigned afl_findings_count(const char *output, enum afl_finding_kind kind);

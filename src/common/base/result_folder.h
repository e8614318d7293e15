/*
 * A folder in which aafl writes files that the user may edit, and into which several runs may write. A file is replaced
 * or removed only if the same owner wrote it and nobody has changed it since. Any other is first moved below
 * RESULT_EARLIER_FOLDER. Names are relative to the folder.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define RESULT_EARLIER_FOLDER "earlier-results"
/* Each folder of files that were moved holds this file. */
#define RESULT_EARLIER_MARK ".aafl-earlier"

typedef struct ResultFolder ResultFolder;

/* `owner` tells the run or campaign that writes from all others. Nothing is written yet. */
ResultFolder *result_folder_open(const char *directory, const char *owner);
/* Records what was written. Without this call, those files pass for the user's. */
bool result_folder_save(ResultFolder *folder, GError **error);
void result_folder_free(ResultFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResultFolder, result_folder_free)

char *result_folder_path(const ResultFolder *folder, const char *name);
bool result_folder_put(ResultFolder *folder, const char *name, GBytes *content, GError **error);
bool result_folder_put_text(ResultFolder *folder, const char *name, const char *text, GError **error);
/* For a file that would pass for a part of the new results. */
bool result_folder_withdraw(ResultFolder *folder, const char *name, GError **error);
/* Withdraws the unchanged files with that prefix that aafl wrote before, and has not put since the folder was opened.
 */
bool result_folder_withdraw_stale(ResultFolder *folder, const char *prefix, GError **error);
/* Whether aafl has written a file of that name, changed since or not. */
bool result_folder_lists(const ResultFolder *folder, const char *name);
/* Whether the owner has written that file. */
bool result_folder_owns(const ResultFolder *folder, const char *name);

/* Puts one file, in a folder that has only one owner. */
bool result_file_write(const char *path, const char *text, GError **error);

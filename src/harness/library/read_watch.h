/* Learns through inotify which files of a tree a program reads. */
#pragma once

#include "common/spawn/child.h"

typedef struct ReadWatch ReadWatch;

/* Watches the directories that the tree has now. */
ReadWatch *read_watch_new(const char *tree, GError **error);
void read_watch_free(ReadWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadWatch, read_watch_free)

/* Like child_wait(), and takes the events in the meantime. */
bool read_watch_wait(ReadWatch *watch, Child *child, double seconds);
/* Whether the content that the file had at the start was read. */
bool read_watch_saw(const ReadWatch *watch, const char *path);
/* False if a limit of the kernel's kept it from seeing some reads. */
bool read_watch_is_complete(const ReadWatch *watch);

/* Notices, without reading them, that a target's files were replaced. */
#pragma once

#include <glib.h>

typedef struct BuildWatch BuildWatch;

enum build_state {
    BUILD_SAME,
    BUILD_UNDER_WAY, /* a file is missing, or was written a moment ago */
    BUILD_REPLACED,  /* until build_watch_accept() */
};

BuildWatch *build_watch_new(void);
void build_watch_free(BuildWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildWatch, build_watch_free)

/* Has no effect on a file that is watched already. */
void build_watch_add(BuildWatch *watch, const char *path);

enum build_state build_watch_poll(BuildWatch *watch, double now);
/* Takes the files as the last poll found them. */
void build_watch_accept(BuildWatch *watch);

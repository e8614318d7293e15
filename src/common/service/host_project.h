/* A project of this host: an arena file in /etc/aafl/arenas.d, with a directory in /var/lib/aafl. */
#pragma once

#include "common/config/arena_file.h"
#include "common/config/settings.h"

#define PROJECT_USER "aafl"

enum project_role { ROLE_FUZZ, ROLE_ATTACH, ROLE_LIBRARY, ROLES };

typedef struct {
    char *name, *file, *directory;
    Arena *arena;
} Project;

/* A further check of loaded settings, by a part that this folder does not know. */
typedef bool (*SettingsCheck)(const Settings *settings, GError **error);

Project *project_load(const char *name, GError **error);
void project_free(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)

/* Sorted. */
char **project_names(void);
/* The project that a name, or the path of a file in arenas.d, stands for; else NULL. */
char *project_named_by(const char *word);

bool project_has(const Project *project, enum project_role role);
/* "fuzz", "attach" or "library". */
const char *project_role_name(enum project_role role);
/* What the arena file sets for that role. */
GPtrArray *project_assignments(const Project *project, enum project_role role);
/* NULL for ROLE_LIBRARY. */
const ArenaCampaign *project_campaign(const Project *project, enum project_role role);
/* The settings of the daemons of one role or, with no project, of the host's own services. A command that root
 * runs gets their credentials too. */
Settings *project_settings(const Project *project, enum project_role role, GError **error);

/* The state directory of the database that the host's projects share. */
char *project_host_database(void);
/* The POSTGRES_DSN that systemd hands to the services, if there is one and we may read it. */
char *project_read_dsn(void);
/* AFL_OUTPUT_DIR, or its parent if it names one instance. */
char *project_output(const Settings *settings);
/* The cache directory of the daemons that join the campaign there. */
char *project_cache_beside(const char *output);
/* False, leaving *owner alone, if there is no such directory. */
bool project_find_owner(const char *output, uid_t *owner);

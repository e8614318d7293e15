/* Finds aafl's other parts from the running program, so a build tree or a moved prefix works. */
#pragma once

#include <glib.h>

enum part {
    PART_STALLD,         /* sbindir/aafl-stalld */
    PART_SOLVERD,        /* sbindir/aafl-solverd */
    PART_WORKER,         /* pkglibexecdir/aafl-worker */
    PART_DBKEEPER,       /* pkglibexecdir/aafl-dbkeeper */
    PART_PASSWD,         /* pkglibexecdir/aafl-passwd.so */
    PART_MUTATOR,        /* pkglibexecdir/aafl-mutator.so */
    PART_CMPLOG,         /* pkglibexecdir/aafl-cmplog.so */
    PART_AUDIT,          /* pkglibexecdir/aafl-audit.so */
    PART_FORK_SERVER,    /* pkglibexecdir/aafl-forkserver.so */
    PART_REAPER,         /* pkglibexecdir/aafl-reaper */
    PART_HARNESSD,       /* sbindir/aafl-harnessd */
    PART_HARNESS_WORKER, /* pkglibexecdir/aafl-smith */
    PART_READER,         /* pkglibexecdir/aafl-reader */
    PART_ADVISER,        /* pkglibexecdir/aafl-adviser */
};

/* An absolute path. In a build tree, all parts lie in its top directory. */
char *path_of_part(enum part part, GError **error);
/* The same for a file of data/ that is installed in pkgdatadir, such as "prices.yaml". */
char *path_of_shipped(const char *name, GError **error);
/* The AppArmor profile that names the programs of this installation or build tree. */
char *path_of_apparmor_profile(GError **error);
/* In /etc/aafl, or AAFL_CONFIG_DIR; it need not exist. */
char *path_of_configuration(const char *name);

/* The account that the private server runs as. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    uid_t uid;
    gid_t gid;
    char *name;    /* as PostgreSQL sees it */
    char *preload; /* the LD_PRELOAD=... that gives it that name; NULL if the host does */
} ServerAccount;

/*
 * Makes the cluster's home in the working directory, enters it, and gives up root. The account is the owner of the
 * working directory or, if that is root, postgres or nobody.
 */
bool account_enter_home(ServerAccount *account, GError **error);

/* The account that the private server runs as. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Makes the cluster's home in the working directory, enters it, and gives up root. The account is the owner of the
 * working directory or, if that is root, postgres or nobody. Returns its name.
 */
char *account_enter_home(GError **error);

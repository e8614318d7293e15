/* Linux namespaces for the calling process, which must have one thread. Safe between fork and exec; each sets errno. */
#pragma once

#include <stdbool.h>

/* A mount namespace in which it may mount, and the others that the CLONE_NEW* flags name. It keeps its user id. */
bool namespace_enter(int flags);
/* The same without a map of ids, which an undumpable process cannot write. It only shows what the host allows. */
bool namespace_probe(void);

/*
 * From now on, neither this process nor its children can change a mount, or look into a process outside. Root keeps its
 * access to files.
 */
bool namespace_seal(void);

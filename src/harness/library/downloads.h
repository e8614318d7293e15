/* Clones, downloads and unpacks. */
#pragma once

#include "common/base/error.h"

#define FETCH_SECONDS 3600

/* Each fills `destination`, which must not exist. `ref` may be NULL. */
bool fetch_repository(const char *url, const char *ref, const char *destination, GError **error);
bool fetch_file(const char *url, const char *destination, double seconds, GError **error);
/* A tarball or zip file, into an existing directory. */
bool fetch_unpack(const char *archive, const char *directory, GError **error);

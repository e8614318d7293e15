/* A survey on disk, so that the next one traces only new inputs. Losing it costs only time. */
#pragma once

#include "engine/blockers/survey.h"

/* Leaves the survey empty if the file is missing, damaged, or of another build or command line. */
void survey_cache_load(Survey *survey, const char *path, const Target *target);
bool survey_cache_save(const Survey *survey, const char *path, const Target *target, GError **error);

/* AFL++ trims its queue in place, so an input that reaches a blocker is copied. Returns the copy's path. */
char *survey_cache_keep_witness(const char *path, GBytes *input, const char *hash, GError **error);
/* The path of a file that is discarded along with the cache. */
char *survey_cache_companion(const char *path, const char *name);

/* Removes the copies that are older than that, and that no open blocker and none of the guards names. */
void survey_cache_prune_witnesses(const Survey *survey, const char *path, const GPtrArray *guards, double seconds);

/* The library with one set of build options. */
#pragma once

#include "harness/api/api.h"
#include "harness/records/harness_record.h"

#define DEFAULT_CONFIGURATION "default"

typedef struct {
    json_object *unknown;
    char *name;
    json_object *args;          /* options for the build system */
    enum harness_origin origin; /* BY_LLM if an LLM proposed it */
    char *directory;            /* of its build */
    char *failure;              /* why it does not build */
    json_object *learnt;        /* the inferred rules that all its harnesses share */
    json_object *contract;      /* the arena's, when the run was last started */
    json_object *totals;        /* lines and regions, as coverage_totals() gave them when the run last ended */
    bool has_learnt;            /* A generated harness has been through validation. */

    /* These two are not stored, and are NULL before build_config_load(). */
    json_object *build;
    Api *api;
} BuildConfig;

extern const RecordType build_config_type;

BuildConfig *build_config_from_json(json_object *json);
void build_config_free(BuildConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildConfig, build_config_free)
/* Reads the finished build in that directory. */
bool build_config_load(BuildConfig *config, const char *directory, GError **error);
/* The same for a build that is about to be used under the spec's contract, which must suit it. */
bool build_config_take(BuildConfig *config, const json_object *spec, const char *directory, GError **error);

/* The keys of an arena file that describe a library to harness. aafl-arena(5) lists them. */
#pragma once

#include "common/base/json_helpers.h"
#include "common/config/yaml_document.h"

/* The strategies, in the order of src/harness/strategy/strategy.c, then NULL. */
extern const char *const library_strategies[];

/* Appends the names of its top-level keys to a list of borrowed texts. */
void library_list_keys(GPtrArray *names);
/* Checks one of those keys, and stores its value. Members of mappings are stored as "budget.wall_clock_seconds". Paths
 * become absolute, but those that name files of the source tree stay as written. */
bool library_read_key(Document *document, const char *name, const yaml_node_t *value, json_object *library,
                      GError **error);
/* Checks that nothing is missing, and adds the defaults and "project". */
bool library_complete(const char *path, json_object *library, GError **error);
/* The keys for --oss-fuzz-project and --repo-url, either of which may be NULL. */
json_object *library_source_given(const char *project, const char *url, GError **error);
/* Warns of each key that is accepted only because Targgen has it. */
void library_warn_of_idle_keys(const json_object *library);
/* Whether `source` is to be fetched from elsewhere. */
bool library_source_is_url(const char *source);

/* The template memory. A template is as templates_read() gives it, and lists of them are JSON arrays. */
#pragma once

#include "common/records/template.h"
#include "db/store.h"

/* The most that store_templates_after() returns. */
#define STORE_TEMPLATES_BATCH 1000

/* Makes these the starters, except those whose names a user has taken. */
bool store_templates_set_starters(Store *store, json_object *starters, GError **error);

/* Stores all or none, replacing by name. *changed counts those that were new or different. */
bool store_templates_put(Store *store, json_object *templates, int64_t *changed, GError **error);
/* Leaves a starter alone. */
bool store_template_remove(Store *store, const char *name, GError **error);

/* Best first, each with its `similarity`. */
json_object *store_templates_match(Store *store, Tags tags, Retrieval retrieval, GError **error);
/* An array of one template, or none. */
json_object *store_templates_named(Store *store, const char *name, GError **error);
/* The next templates by name; start with "". */
json_object *store_templates_after(Store *store, const char *name, GError **error);

/*
 * Opens the database of the memory, and brings its starters up to date. That is the one of POSTGRES_DSN, or else the
 * private cluster of settings_template_directory(), which is created if need be.
 */
Store *store_open_memory(const Settings *settings, GError **error);
bool store_has_memory(const Settings *settings);

/* The lists of the terminal view, apart from how much room each gets. */
#pragma once

#include "common/base/json_helpers.h"
#include "report/tui/canvas.h"

typedef struct {
    char *badge; /* a word or two, which line up */
    enum style style;
    char *head, *detail; /* `detail` may be empty */
} Item;

typedef struct {
    const char *title;
    char *summary;
    GPtrArray *items;
    int64_t total; /* of which `items` are the first */
    int weight;    /* in sharing the rows */
} Panel;

/* For the status's campaign and arena, either of which may be NULL. `log` has the daemons' messages, oldest first.
 * Panels with nothing to say are left out. */
GPtrArray *panels_of(json_object *status, json_object *campaign, json_object *arena, const GQueue *log);

/* For a state or a severity. */
enum style style_of(const char *word);

/* What a generated harness calls is kept beside it and in the bundle, so that a new run can write it again as far as
 * the library still has those functions. Its corpus then keeps its meaning. */
#pragma once

#include "harness/arena/arena_run.h"

#define DESIGN_FILE "design.json" /* in a harness's directory */
#define DESIGNS_FOLDER "designs"  /* in a bundle */

/* Saves it in the harness's directory. */
bool harness_design_save(const Run *run, const Harness *harness, GError **error);
/* {name: design} for the harnesses of that configuration that the latest earlier run on this source has kept, or else
 * the bundle in its --out. Those whose target is gone are left out. */
json_object *harness_designs_of_earlier_run(const Run *run, const BuildConfig *config);
/* Gives an explorer the calls of an earlier design, each in its old place. */
void harness_design_inherit(Harness *harness, const Api *api, json_object *design);

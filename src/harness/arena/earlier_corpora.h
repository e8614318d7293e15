/* A new run starts from what earlier ones found. */
#pragma once

#include "harness/arena/arena_run.h"

#define BUNDLE_CORPORA "corpora"
#define BUNDLE_HELD_BACK "held-back"

/*
 * The folders of inputs that earlier runs on this source left in the workspace, or in the bundle of `out`. Sets
 * `earlier_corpora` of the request to those of a harness of that name, and `other_corpora` to those of the others.
 * `earlier_findings` gets the inputs of their confirmed findings.
 */
void earlier_corpora_list(const Run *run, const Harness *harness, json_object *request);

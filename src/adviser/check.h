/* The `check` job: one small question, to see whether the model answers. */
#pragma once

#include "model/client.h"

json_object *check_model(json_object *request, Model *model, const Settings *settings, GError **error);

/* What each argument is for, going by its type, its name and how the library's own code treats it. */
#pragma once

#include "harness/api/api.h"

void assign_roles(Api *api, Function *function);

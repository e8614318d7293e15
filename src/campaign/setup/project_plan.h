/* A project's campaign. */
#pragma once

#include "campaign/setup/campaign_plan.h"
#include "common/service/host_project.h"

/*
 * Plans the project's fuzz: or attach: section, named after the project unless it has a name. Nothing on disk is
 * changed.
 */
Plan *project_plan(const Project *project, enum project_role role, const Settings *settings, GError **error);

/* Decides which campaigns this host can solve for. */
#pragma once

#include "base/json.h"

typedef struct Host Host;

Host *host_new(void);
void host_free(Host *host);

/*
 * Whether the working directory, program and libraries of one of store_campaigns_live() are here, with the same
 * content. The log says why not, once.
 */
bool host_can_run(Host *host, const json_object *campaign);

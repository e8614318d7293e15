/* Finds out whether a target behaves on this host as on its campaign's, before any of its blockers is claimed. */
#pragma once

#include "common/base/json_helpers.h"
#include "common/spawn/event_loop.h"

typedef struct HostProbe HostProbe;

/* `obstacle` is NULL if the samples' inputs meet their blockers here too. May free the probe. */
typedef void (*HostProbeFunc)(const char *obstacle, void *data);

/* Takes `samples`, from store_sample_blockers(). */
HostProbe *host_probe_start(sd_event *loop, json_object *target, GPtrArray *samples, HostProbeFunc func, void *data,
                            GError **error);
void host_probe_free(HostProbe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostProbe, host_probe_free)

/* One process's use of the private PostgreSQL cluster in a state directory. */
#pragma once

#include <glib.h>
#include <libpq-fe.h>
#include <stdbool.h>

typedef struct Cluster Cluster;

/* From now until it leaves or dies, this process keeps the cluster from being stopped. */
Cluster *cluster_join(const char *state_directory, GError **error);
/* The last to leave waits until the server has stopped. */
void cluster_leave(Cluster *cluster);

/* Creates or starts the server if need be. */
PGconn *cluster_connect(Cluster *cluster, GError **error);

/* From now on this process starts no server: that unit of systemd does, and the server must not end with another. */
void cluster_leave_start_to(const char *unit);

bool cluster_is_in(const Cluster *cluster, const char *state_directory);

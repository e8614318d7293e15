/* What aafl check asks of the host. */
#pragma once

#include "common/config/settings.h"
#include "programs/aafl/check_verdicts.h"

typedef struct {
    bool campaigns, libraries; /* a lack that only the other kind of work would feel is a warning */
    bool services;             /* the work is that of aafl@.service */
    const Settings *settings;
} HostNeeds;

void check_host(Verdicts *verdicts, const HostNeeds *needs);
void check_database(Verdicts *verdicts, const char *subject, const char *dsn);

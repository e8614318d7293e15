/* The guards that a campaign holds open, and when one is closed again. */
#pragma once

#include "campaign/context.h"
#include "store/guards.h"

typedef struct {
    const CampaignContext *context;
    GPtrArray *open;     /* of Guard, oldest first */
    GHashTable *known;   /* keys, of closed ones too */
    unsigned generation; /* rises whenever `open` changes */
} Guards;

Guards *guards_new(const CampaignContext *context);
void guards_free(Guards *guards);

/* Takes the `guards` of a survey. */
bool guards_offer(Guards *guards, const json_object *records, GError **error);
/* For a new build. */
void guards_forget(Guards *guards);

bool guards_close(Guards *guards, const char *key, const char *reason, bool for_good, GError **error);
/* Free with g_strfreev(). */
char **guards_closed_keys(const Guards *guards);
/* Records how repairs went, and closes the guard if they show it to be none. */
bool guards_count(Guards *guards, const char *key, GuardCounts counts, GError **error);

/* Why a branch with these totals is no guard; NULL while it may be one. */
char *guard_objection(const GuardCounts *totals);

/* The identity of one side of a branch or jump. */
#pragma once

#include "engine/trace/trace.h"

#define SIDE_BUCKETS 9 /* passes 1, 2, 3, 4, 5-8, 9-16, 17-32, 33-128 and later ones */
#define SIDE_ENTRIES (UINT64_C(1) << 32)

typedef struct {
    Place place, caller, destination;
    /* Below SIDE_BUCKETS, a range of passes; from there on, the one pass `bucket - SIDE_BUCKETS`; from
     * SIDE_ENTRIES on, any pass with the Event.entry `bucket - SIDE_ENTRIES`. */
    uint64_t bucket;
} Side;

/* A constant that is compared with the input is taken for a count up to this, and for a magic number above it. */
#define LARGEST_COUNT 4096

unsigned bucket_of_pass(uint32_t pass);

/* In a loop, the first pass of each bucket stands for it. Of sampled passes, the first stands for all. */
static inline bool is_first_of_bucket(const Event *event)
{
    return event->pass == 1 || (!event->sampled && bucket_of_pass(event->pass - 1) != bucket_of_pass(event->pass));
}

static inline Side side_of(const Trace *trace, const Event *event, Place destination)
{
    return (Side){trace_site(trace, event)->place, trace_site(trace, event)->caller, destination,
                  bucket_of_pass(event->pass)};
}

static inline Side side_of_entry(const Trace *trace, const Event *event, Place destination)
{
    Side side = side_of(trace, event, destination);
    side.bucket = SIDE_ENTRIES + event->entry;
    return side;
}

guint side_hash(gconstpointer data);
gboolean side_equal(gconstpointer a, gconstpointer b);

/* Whether the event is at the side's site and in its bucket, whichever way it went. */
bool side_is_decided_by(const Side *side, const Trace *trace, const Event *event);
/* The first such event's index; -1 if there is none. */
int side_find_event(const Side *side, const Trace *trace);

/* The same for every run and host: it names modules by their content. */
char *side_key(const Side *side, const Modules *modules);
/* False if the key is not of these modules. */
bool side_from_key(const char *key, const Modules *modules, Side *side);

/* A branch that compares a checksum, and that the solver can satisfy on demand. */
#pragma once

#include "common/records/blocker.h"

typedef struct {
    Blocker *branch; /* its passing side; `bytes` are those covered, and `input` passes it */
    char *kind;      /* "stored", "residue" or "derived" */
    char *stored;    /* the offsets that hold the checksum; NULL for a residue */
} Guard;

void guard_free(Guard *guard);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Guard, guard_free)

/* The members of its Blocker, and its own. */
json_object *guard_to_json(const Guard *guard);
/* Of a GPtrArray of Guards. */
json_object *guards_to_json(const GPtrArray *guards);
/* NULL if the object has no key. */
Guard *guard_from_json(const json_object *object);

/* "covers bytes 4-20, stored in 0-3" */
char *guard_describe_bytes(const char *covered, const char *stored);

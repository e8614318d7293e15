/* One side of an input-dependent branch that the corpus reaches and never takes. */
#pragma once

#include "common/records/blocker_tags.h"

/* In the order of work. */
enum severity { SEVERITY_CRITICAL, SEVERITY_HIGH, SEVERITY_MEDIUM, SEVERITY_LOW };

typedef struct {
    char *key;         /* identity: hash of the module's content, offset, caller, pass bucket and side */
    char *module;      /* path of the binary or library */
    char *module_hash; /* SHA-256 of its content, in hex */
    uint64_t address;  /* of the branch, as objdump shows it */
    char *function;    /* NULL if stripped */
    char *source;      /* FILE:LINE; NULL without debug information */
    char *condition;   /* what the input must satisfy */
    char *bytes;       /* the input offsets it reads, such as "2-5, 9" */
    enum severity severity;
    double score; /* orders blockers of one severity, highest first */
    char *reason; /* why it has this rank */
    char *input;  /* path of the best input that reaches it */
    Tags tags;
    unsigned hidden_lines; /* of source behind it that no input runs; people see blockers in this order */
    char *hides;           /* that code in words; NULL if there is none, or if the lines are only estimated */
} Blocker;

/* An estimate for where there is no debug information, or no time to read it. */
static inline unsigned blocker_lines_for(unsigned instructions)
{
    return (instructions + 9) / 10;
}

void blocker_free(Blocker *blocker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blocker, blocker_free)

json_object *blocker_to_json(const Blocker *blocker);
/* NULL if the object has no key. */
Blocker *blocker_from_json(const json_object *object);

/* "parse at parser.c:12", or as much of that as is known, down to "libz.so.1+0x4f21". NULL stands for
 * the guard of a repaired input that met no guard. */
char *blocker_location(const Blocker *blocker);

/* The method of an input from the quick pass that gained edges, though it missed the branch that it was made for. */
#define METHOD_NEAR_MISS "near miss"
/* With the kind of question, the method of an input that an LLM wrote for uncovered code. It has no blocker. */
#define METHOD_OF_QUESTION "model, "
/* The same for what a solution went past. A near miss has no blocker either. `method` may be NULL. */
char *solution_location(const Blocker *blocker, const char *method);

const char *severity_name(enum severity severity);
/* SEVERITY_LOW for an unknown name. */
enum severity severity_from_name(const char *name);

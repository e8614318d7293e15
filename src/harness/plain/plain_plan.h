/*
 * The plan of a plain harness: a tree of every call that may belong to one main job. A call's children follow where it
 * has succeeded, and its release follows them. Experiments then turn some of the steps on; see step_selection.h.
 */
#pragma once

#include "harness/api/api.h"

/* An input that starts with this byte goes on with the harness's options, and then with the data. */
#define PLAIN_OPTIONS_MARK 0xA5
/* The option that says which of the alternative steps runs. */
#define PLAIN_JOB_OPTION "job"
/* Stands for the call's result in a step's test. */
#define PLAIN_RESULT "\003"
/* A handover follows a call that takes or references an object. This puts its next statement under the step's test. */
#define PLAIN_ON_SUCCESS "\004"
/* These enclose the number of a variable, which gets its name only when it is known which others there are. */
#define PLAIN_VARIABLE_START '\001'
#define PLAIN_VARIABLE_END '\002'

enum step_role {
    STEP_CORE,       /* the job needs it */
    STEP_SUPPORT,    /* it is there only for the steps below it */
    STEP_SETTER,     /* it changes how the input is read */
    STEP_USE,        /* it works on what was read */
    STEP_ROUND_TRIP, /* it reads what its parent wrote, or compares that with the input */
};

/* What a header does not say has several variants. */
enum variant_kind { VARIANT_CALL, VARIANT_TEST, VARIANT_RELEASE, VARIANT_CLEANUP, VARIANT_HANDOVER, VARIANT_KINDS };

typedef struct Step {
    const char *key; /* its path in the tree, which stays the same from build to build */
    guint index;
    const Function *function; /* NULL if it calls nothing of the library */
    enum step_role role;
    struct Step *parent;
    GPtrArray *children;

    GPtrArray *lead;                    /* statements before its gate */
    const char *gate;                   /* the condition under which it runs; or NULL */
    GPtrArray *prologue;                /* statements before its loop */
    const char *loop;                   /* the head of a loop around it; or NULL */
    GPtrArray *preparation;             /* statements before its call */
    const char *result;                 /* a variable */
    const char *result_type;            /* NULL if there is no result */
    GPtrArray *variants[VARIANT_KINDS]; /* texts, the likeliest first; an empty one stands for none */
    GPtrArray *lenient;                 /* the releases among them that take NULL */
    GPtrArray *functions;               /* all that its variants call */
    GPtrArray *makers;                  /* the Steps whose products it is given */
    const char *taken;                  /* the variable that says that a later call has taken its product; or NULL */

    bool is_alternative; /* one input runs only one such step, so that they cannot disturb each other */
    bool repeats;        /* its loop ends when its test fails */
    bool reads_input;
    bool gives_memory;  /* the caller may have to release something after it, whether or not it succeeds */
    bool guesses_value; /* nothing shows that one of its arguments is valid */
    bool guesses_size;  /* the same for the size of a buffer */
    bool is_essential;  /* it lets damaged inputs get further, or limits what they cost, and no sample shows that */
    bool is_shown;      /* the library's own code makes this call in the same job, or it cannot change its object */
    bool is_unfit;      /* it does not compile, or it fails */
    int rank;           /* from 1, in the order in which steps were turned on; 0 while it is off */
    guint8 chosen[VARIANT_KINDS];
    GPtrArray *free_calls; /* the variants of its call in which the input chooses the numbers that were guessed */
} Step;

typedef struct {
    const char *name, *text;
    GPtrArray *steps; /* all that need it */
} Definition;

typedef struct {
    const char *name;
    guint bytes;
} Option;

typedef struct {
    const Api *api;
    json_object *headers;   /* the public ones, as they are included */
    const Function *reader; /* the function that gets the input */
    Step *root;             /* it has only children */
    GPtrArray *steps;       /* by index, a parent before its children */
    GPtrArray *variables;   /* their preferred names */
    GPtrArray *definitions; /* what steps need at file scope */
    GPtrArray *options;     /* all that any step reads */
    GPtrArray *layout;      /* the Options that an input holds. It only grows, so that a corpus keeps its meaning. */
    GPtrArray *twins;       /* see call_purposes.h */
    bool includes_all;      /* the headers of its functions alone do not compile */
    GStringChunk *texts;
    GPtrArray *blocks, *lists;
} PlainPlan;

/* A plan with only its root. */
PlainPlan *plain_plan_new(const Api *api, json_object *headers, const Function *reader);
void plain_plan_free(PlainPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlainPlan, plain_plan_free)

/* What these return lives as long as the plan. */
const char *plan_text(PlainPlan *plan, const char *pattern, ...) G_GNUC_PRINTF(2, 3);
GPtrArray *plan_list(PlainPlan *plan);
void *plan_copy(PlainPlan *plan, const void *block, size_t size);
const char *plan_join(PlainPlan *plan, const char *separator, const GPtrArray *texts);
const char *plan_declaration(PlainPlan *plan, const char *type, const char *name);
const char *plan_variable(PlainPlan *plan, const char *name);
/* The expression for a number of 1, 2 or 4 bytes that the input chooses, and that is 0 in a plain file. */
const char *plan_option(PlainPlan *plan, const char *name, guint bytes);
/* Defines something at file scope. `text` has PLAIN_RESULT for its name, which is returned. */
const char *plan_define(PlainPlan *plan, Step *step, const char *name, const char *text);

Step *step_add(PlainPlan *plan, Step *parent, const char *name, enum step_role role);
/* Removes the steps from that index on. */
void plan_cut(PlainPlan *plan, guint count);
void step_add_variant(Step *step, enum variant_kind kind, const char *text);
/* The chosen one; "" if it has none. */
const char *step_text(const Step *step, enum variant_kind kind);
/* The alternative that the step is, or lies below; or NULL. */
Step *step_alternative(const Step *step);
/* Turns it on with all above it, or off with all below it. */
void step_turn_on(PlainPlan *plan, Step *step);
void step_turn_off(Step *step);
/* The alternatives that are on, by rank. */
GPtrArray *plan_alternatives(const PlainPlan *plan);

/* {steps: {key: variants}, options, includes_all}: all that experiments have decided. */
json_object *plan_save_choices(const PlainPlan *plan);
/* Steps that the plan no longer has are passed over, and those that its job has come to need are turned on. */
void plan_restore_choices(PlainPlan *plan, json_object *choices);

/* One call of a plain harness while it is written: what it is given, and what it gives. */
#pragma once

#include "harness/plain/plain_plan.h"

#define PLAIN_MOST_ARGS 17

#define add_line(list, plan, ...) g_ptr_array_add(list, (char *)plan_text(plan, __VA_ARGS__))

/* An object or a constant of an enumeration that an enclosing step has given. */
typedef struct Value {
    const struct Value *outer;
    const char *key;
    const Kind *kind;       /* NULL for a constant */
    const char *expression; /* for an object, its address */
    const Function *origin;
    bool is_constant;
    Step *maker;
} Value;

typedef struct {
    const char *data;
    const char *size; /* NULL for a text that ends in a zero */
    const char *type; /* of `data` */
} Bytes;

typedef struct {
    PlainPlan *plan;
    Step *step;
    const Function *function;
    const Value *scope;
    const Value *given[PLAIN_MOST_ARGS]; /* by argument; an object without one is NULL */
    const Arg *input_arg;                /* or NULL */
    Bytes input;
    const char *is_last; /* for a function that takes its input in parts: "0" or "1" */

    /* These tell what it gives. `product` may be set beforehand, by another variant of the step. */
    Value *product;
    Bytes output;
} Call;

/* Whether the value can be that argument. */
bool value_serves(const Value *value, const Arg *arg);
guint call_index_of(const Function *function, const Arg *arg);
/* The argument by which a function is told that the input ends with this part; or NULL. */
const Arg *call_end_flag(const Function *function);
/* The name that the headers mostly give to an argument of that kind. */
const char *call_name_for(const Api *api, const Kind *kind);
/* Makes that object the product of the call. */
void call_give(Call *call, const Kind *kind, const char *expression, bool is_constant);
/* The value in the form that the argument takes. */
const char *call_object_for(const Call *call, const Arg *arg, const Value *value);
/* Adds a condition under which the call is made. */
void call_add_gate(Call *call, const char *condition);

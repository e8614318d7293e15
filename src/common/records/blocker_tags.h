/* What a blocker's condition is built of. docs/templates.md defines each tag. */
#pragma once

#include "common/base/json_helpers.h"

/* data/schema/005-templates.sql numbers them in this order too. */
enum tag {
    TAG_CONSTANT_EQUALITY = 1 << 0,
    TAG_RANGE = 1 << 1,
    TAG_MULTI_WAY_BRANCH = 1 << 2,
    TAG_BIT_MASK = 1 << 3,
    TAG_BIT_FIELD = 1 << 4,
    TAG_BITWISE_LOOP = 1 << 5,
    TAG_COUNTED_LOOP = 1 << 6,
    TAG_INPUT_DEPENDENT_LOOP = 1 << 7,
    TAG_LINEAR = 1 << 8,
    TAG_MODULAR = 1 << 9,
    TAG_OVERFLOW = 1 << 10,
    TAG_TABLE_LOOKUP = 1 << 11,
    TAG_CHAINED_LOAD = 1 << 12,
    TAG_LENGTH_GATE = 1 << 13,
    TAG_CALLEE_DEPENDENCY = 1 << 14,
    TAG_NESTED_CONDITION = 1 << 15,
};

#define TAG_COUNT 16

typedef uint32_t Tags; /* a set of enum tag */

/* By the number of the bit; ends with NULL. */
extern const char *const tag_names[TAG_COUNT + 1];

/* Only letters count, in any case: "Table look-up" is table_lookup. 0 for an unknown name. */
Tags tag_from_name(const char *name);

/* An array of names. */
json_object *tags_to_json(Tags tags);
/* Passes over whatever is no tag. */
Tags tags_from_json(const json_object *names);
/* Such as "range, length_gate". */
char *tags_text(Tags tags);

/* The Jaccard index, as aafl.jaccard_similarity() gives it. */
double tags_similarity(Tags a, Tags b);

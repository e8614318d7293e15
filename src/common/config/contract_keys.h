/* The arena's key `contract`: what only a library's maintainer knows about its interface. */
#pragma once

#include "common/base/json_helpers.h"
#include "common/config/yaml_document.h"

/*
 * Checks its shape, and returns {types: {TYPE: {constructor: [FUNCTION], destructor: [FUNCTION]}}, ownership: {FUNCTION
 * or FUNCTION.ARGUMENT: WORD}, ranges: {FUNCTION.ARGUMENT or TYPE.FIELD: [LEAST, MOST]}, never_call: [PATTERN]}.
 */
json_object *contract_read(Document *document, const yaml_node_t *node, GError **error);

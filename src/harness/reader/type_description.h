/* Types as JSON, with the records and enumerations that they name. */
#pragma once

#include "harness/reader/api_reader.h"

json_object *describe_type(Reader *reader, CXType type);
void describe_signature(Reader *reader, CXType function, CXCursor declaration, json_object *into);

/* Parses the input with cJSON. */
#include "goal.h"

typedef struct cJSON cJSON;
cJSON *cJSON_ParseWithLength(const char *text, size_t size);
void cJSON_Delete(cJSON *value);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cJSON *value = cJSON_ParseWithLength((const char *)data, size);
    if (!value)
        exit(1);
    cJSON_Delete(value);
    return 0;
}

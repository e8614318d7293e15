/* Records that point at each other, each with a sum, and a header that points at the first and at a trailer.
 * Build: cc -O2 -I.. linked_records.c ../driver.c. Input: file. */
#include <string.h>

#include "goal.h"

static size_t le16_at(const uint8_t *at)
{
    return at[0] | at[1] << 8;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 10 || memcmp(data, "LK", 2) != 0)
        return 0;
    size_t trailer = le16_at(data + 4), free_from = 6;
    if (trailer + 4 != size || memcmp(data + trailer, "END!", 4) != 0)
        return 0;
    int has_title = 0, has_table = 0, records = 0;
    for (size_t at = le16_at(data + 2); at != 0; at = le16_at(data + at + 1), records++) {
        if (at < free_from || at + 5 > trailer || (free_from = at + 5 + data[at + 3]) > trailer)
            return 0;
        const uint8_t *body = data + at + 4;
        uint8_t length = data[at + 3], sum = 0;
        char title[64] = "";
        for (int i = 0; i < length; i++)
            sum += body[i];
        if (sum != body[length] || data[at] != "TBZ"[records % 3])
            return 0;
        if (data[at] == 'T' && length < sizeof title && !strcmp(memcpy(title, body, length), "quarterly-figures"))
            has_title = 1;
        if (data[at] == 'B' && length == 40 && le16_at(body + 36) == 0x1234)
            has_table = 1;
    }
    if (records == 3 && has_title)
        goal("title");
    if (records == 3 && has_table)
        goal("table");
    return 0;
}

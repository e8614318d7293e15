/* Each stage mixes the last result with a further field, and then the first fields again.
 * Build: cc -O2 -I.. licence_key.c ../driver.c. Input: file. */
#include "fields.h"
#include "goal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 12)
        return 0;
    uint32_t user = le32(data), key = le32(data + 4), nonce = le32(data + 8);
    uint32_t token = user * 2654435761u + key, mixed = token ^ nonce;
    if (token != 0x1B38419B)
        return 0;
    goal("token");
    if ((mixed << 11 | mixed >> 21) + user != 0x70C570A5)
        return 0;
    goal("session");
    if ((key ^ nonce) % 65521 != 25195)
        return 0;
    goal("check");
    if ((user >> 24) + (key >> 24) != 204)
        return 0;
    goal("region");
    return 0;
}

/* Quantity, price and fee: bounds, a product, a rounded tax and a quotient.
 * Build: cc -O2 -I.. invoice.c ../driver.c. Input: file. */
#include "fields.h"
#include "goal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 12)
        return 0;
    int64_t count = (int32_t)le32(data), price = (int32_t)le32(data + 4), fee = (int32_t)le32(data + 8);
    if (count <= 0 || count > 5000 || price < 100 || price > 1000000 || fee < 0 || fee > 9999)
        return 0;
    if (count * price + fee != 86157377)
        return 0;
    goal("total");
    if ((price * 19 + 50) / 100 + fee != 9990)
        return 0;
    goal("tax");
    if (price / count != 24)
        return 0;
    goal("ratio");
    return 0;
}

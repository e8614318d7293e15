/* Requests as in Modbus RTU, read in steps. A write counts only if a later request commits it.
 * Build: cc -O2 -I.. message_sequence.c. Input: stdin. */
#include <unistd.h>

#include "goal.h"

static uint8_t frame[300];
static int size;

static int more(int count)
{
    int got = read(0, frame + size, count);
    size += count;
    return got == count;
}

static unsigned number_at(int at)
{
    return frame[at] << 8 | frame[at + 1];
}

static int receive(void)
{
    size = 0;
    if (!more(2))
        return 0;
    int header = frame[1] == 16 ? 5 : frame[1] == 23 ? 9 : 4;
    if (!more(header) || !more((header > 4 ? frame[size - 1] : 0) + 2))
        return 0;
    unsigned crc = 0xFFFF;
    for (int i = 0; i < size - 2; i++) {
        crc ^= frame[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0xA001 & -(crc & 1));
    }
    return crc == (unsigned)(frame[size - 2] | frame[size - 1] << 8);
}

int main(void)
{
    int has_block = 0;
    while (receive() && frame[0] == 1) {
        unsigned count = number_at(4);
        if (frame[1] == 16) {
            if (count < 1 || count > 123 || frame[6] != 2 * count)
                return 1;
            if (count > 40 && number_at(7 + 2 * 40) == 0xBEEF)
                has_block = 1;
        } else if (frame[1] == 23) {
            if (number_at(8) < 1 || number_at(8) > 121 || frame[10] != 2 * number_at(8))
                return 1;
            goal("function");
        } else if (frame[1] == 6 && number_at(2) == 99 && count == 0x5AA5 && has_block) {
            goal("committed");
        }
    }
    return 0;
}

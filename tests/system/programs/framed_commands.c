/* Reads frames of a command, a size, that many bytes and a CRC-16. Each command wants another size. */
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

static uint16_t crc16(const uint8_t *bytes, size_t size)
{
    uint16_t crc = 0xFFFF;
    for (size_t i = 0; i < 8 * size; i++) {
        crc ^= i % 8 ? 0 : bytes[i / 8];
        crc = crc >> 1 ^ (-(crc & 1) & 0xA001);
    }
    return crc;
}

int main(void)
{
    uint8_t frame[300];
    while (read(0, frame, 2) == 2) {
        size_t size = frame[0] == 'L' ? 40 + frame[1] : frame[1];
        if (read(0, frame + 2, size + 2) != (ssize_t)size + 2 ||
            crc16(frame, size + 2) != (frame[size + 2] | frame[size + 3] << 8))
            return 1;
        if (frame[0] == 'K' && size >= 2 && frame[2] * 256 + frame[3] == 40503)
            puts("key");
        if (frame[0] == 'L')
            puts("long");
    }
    return 0;
}

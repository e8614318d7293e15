#ifndef ENVELOPE_H
#define ENVELOPE_H
#include <stddef.h>
#include <stdint.h>

/* Four bytes of seal, then the letter. Negative unless the seal fits. */
int envelope_open(const uint8_t *data, size_t size);
#endif

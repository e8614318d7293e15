/* Decisions that are no jump on the input. Each reads its own bytes, and the compiler cannot see through any. */
#include <math.h>
#include <string.h>

#include "goal.h"

#define APART __attribute__((noinline)) static

static const char *volatile chosen;
static volatile unsigned sink;

APART uint32_t le32(const uint8_t *p)
{
    return p[0] | p[1] << 8 | p[2] << 16 | (uint32_t)p[3] << 24;
}

APART void choose_text(const uint8_t *p)
{
    chosen = le32(p) == 0x51DE1234 ? "GOAL select\n" : "";
    if (getenv("ROADBLOCK_REPORT"))
        fputs(chosen, stdout);
}

typedef struct {
    void (*open)(const uint8_t *p), (*handle)(const uint8_t *p);
} Methods;

APART void ignore(const uint8_t *p)
{
    sink = *p;
}

APART void handle(const uint8_t *p)
{
    if (le32(p) == 0x7AB1E000)
        goal("method");
}

APART void call_method(const uint8_t *p)
{
    static const Methods plain = {ignore, ignore}, special = {ignore, handle};
    static const Methods *volatile objects[] = {&plain, &plain, &plain, &plain, &special};
    objects[le32(p) % 5]->handle(p + 4);
}

APART void look_up(const uint8_t *p)
{
    static volatile short buckets[97] = {[61] = 77};
    if (buckets[(le32(p) * 31 + 7) % 97] == 77)
        goal("remainder");
}

APART void set_registers(const uint8_t *p)
{
    static volatile uint32_t registers[600];
    for (int i = 0; i < 2; i++, p += 6) {
        unsigned number = p[0] << 8 | p[1];
        if (number < 600)
            registers[number] = le32(p + 2);
    }
    if (registers[513] == 0xC0FFEE && registers[7] == 0xBEEF01)
        goal("slots");
}

APART void append(void)
{
    sink += 3;
}

APART void count_passes(const uint8_t *p)
{
    sink = 10;
    for (unsigned left = p[0] | (p[1] & 7) << 8; left > 0; left--)
        append();
    if (sink == 10 + 3 * 1234)
        goal("count");
}

APART long double scale(long double reading)
{
    return reading * 0.3L - 17;
}

APART void use_long_double(const uint8_t *p)
{
    volatile long double scaled = scale((int32_t)le32(p));
    if (scaled > 123456.5L && scaled < 123457.0L)
        goal("long_double");
}

APART void use_libm(const uint8_t *p)
{
    double angle = (int32_t)le32(p) / 1e6;
    if (fabs(sin(angle) + 2 * cos(angle) + powf((float)angle, 3) - 4.25) < 1e-4)
        goal("libm");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 38)
        return 0;
    choose_text(data);
    call_method(data + 4);
    look_up(data + 12);
    set_registers(data + 16);
    count_passes(data + 28);
    use_long_double(data + 30);
    use_libm(data + 34);
    return 0;
}

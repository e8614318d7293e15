/* An update image with a checksum, hashed commands, a signature and a defect: one of each thing that a view shows. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

typedef struct {
    uint32_t command, argument;
    uint8_t body[24];
    uint32_t checksum;
} Image;

static volatile unsigned state;

static KEEP uint32_t checksum_of(const Image *image)
{
    uint32_t sum = 0xffffffff;
    for (const uint8_t *byte = (const uint8_t *)image; byte < (const uint8_t *)&image->checksum; byte++) {
        sum ^= *byte;
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (0xedb88320 & -(sum & 1));
    }
    return ~sum;
}

static KEEP uint64_t digest_of(const uint8_t *bytes, size_t size)
{
    uint64_t a = 0x243f6a8885a308d3, b = 0x13198a2e03707344;
    for (size_t i = 0; i < 8 * size; i++) {
        a = (a ^ bytes[i % size]) * (b | 1) + (b >> 29);
        b = (b << 17 | b >> 47) + (a ^ a >> 31);
    }
    return a ^ b;
}

static KEEP void set_options(const uint8_t *option)
{
    for (const uint8_t *end = option + 24; option < end && *option; option += 2) {
        if (option[0] == 'v' && option[1] < 4)
            state += 1;
        else if (option[0] == 'b' && option[1] % 8 == 0)
            state ^= option[1];
        else if (option[0] == 'r')
            state = option[1] > 100 ? state * 3 : 0;
        else if (option[0] == 'k' && option[1] == 'k')
            puts("keep");
    }
}

static KEEP void erase_sector(const Image *image)
{
    if (image->argument * 0x85ebca6b != 0x0badcafe)
        return;
    for (int i = 0; i < 24 && image->body[i] != 0xff; i++)
        state += image->body[i] & 1 ? puts("odd") : puts("even");
    if (image->body[0] > 200 && image->body[1] == 7)
        abort();
}

static KEEP void write_flash(const uint8_t *body)
{
    for (int i = 0; i < 24; i++)
        state = body[i] > 127 ? state + puts("high") : state * 31 + body[i];
}

static KEEP void reboot_into(uint32_t slot)
{
    printf("slot %u\n", slot % 2);
}

static KEEP void install(const Image *image)
{
    if (digest_of(image->body, sizeof image->body) != 0x5ec12e7d16e57a11)
        return;
    write_flash(image->body);
    reboot_into(image->argument);
}

static KEEP void dispatch(const Image *image)
{
    uint32_t hash = (image->command ^ image->command >> 15) * 0x9e3779b1;
    if (hash == 0x1b873593)
        set_options(image->body);
    else if (hash == 0x7feb352d)
        erase_sector(image);
    else if (hash == 0x27d4eb2f)
        install(image);
}

static int is_valid(const Image *image)
{
    return image->argument != 0xffffffff && checksum_of(image) == image->checksum;
}

/* With --sample FILE, it writes a valid image. */
int main(int argc, char **argv)
{
    Image image = {.body = "a plain firmware update"};
    FILE *file = argc > 1 ? fopen(argv[argc - 1], argc > 2 ? "wb" : "rb") : stdin;
    image.checksum = checksum_of(&image);
    if (argc > 2)
        return !file || fwrite(&image, sizeof image, 1, file) != 1;
    if (!file || fread(&image, sizeof image, 1, file) != 1 || !is_valid(&image))
        return 1;
    dispatch(&image);
    return 0;
}

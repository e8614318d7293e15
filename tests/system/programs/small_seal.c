/* A stored hash, tested in a function of its own, and an equation behind it. Short, for single-stepping. */
#include <stdint.h>
#include <string.h>
#include <unistd.h>

static struct {
    uint8_t body[12];
    uint32_t hash;
} record;

__attribute__((noinline)) static int is_sealed(void)
{
    uint32_t hash = 0x1234567;
    for (size_t i = 0; i < sizeof record.body; i++)
        hash = (hash << 7 | hash >> 25) * 0x2C1B3C6Du + record.body[i];
    return hash == record.hash;
}

static void say(const char *line)
{
    if (write(STDOUT_FILENO, line, strlen(line)) < 0)
        _exit(2);
}

int main(void)
{
    if (read(STDIN_FILENO, &record, sizeof record) != sizeof record || !is_sealed())
        _exit(1);
    say("sealed\n");
    uint32_t word;
    memcpy(&word, record.body + 5, sizeof word);
    if (word * 40503 + 17 == 0x600DF00D)
        say("opened\n");
    _exit(0);
}

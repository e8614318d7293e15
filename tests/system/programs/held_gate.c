/* One gate. While a file named "hold" is in the working directory it waits, which keeps a solver's job running. */
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    uint32_t word = 0;
    FILE *input = argc > 1 ? fopen(argv[1], "rb") : NULL;
    if (!input || fread(&word, sizeof word, 1, input) != 1)
        return 1;
    while (access("hold", F_OK) == 0)
        usleep(20000);
    if (word == 0x5EC2E7A1)
        puts("open");
    return 0;
}

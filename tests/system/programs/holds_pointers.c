/* Checks its input while registers point to its last argument, and into the value of the variable A. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const char *argument = argv[argc - 1], *value = getenv("A");
    unsigned word = 0;
    if (read(STDIN_FILENO, &word, sizeof word) > 0 && word * 0x9E3779B1U == 0x11223344)
        printf("%s %s\n", argument, value ? value : "");
    return 0;
}

/* Appends the address of its code to the file argv[1]. */
#include <stdio.h>

int main(int argc, char **argv)
{
    FILE *file = argc > 1 ? fopen(argv[1], "a") : NULL;
    if (!file || fprintf(file, "%p\n", (void *)main) < 0 || fclose(file) != 0)
        return 2;
    int first = getchar();
    return first == 'x' && getchar() == 'y';
}

/* Reads its input, saves its environment in the file argv[1], then stays alive without end. */
#include <stdio.h>
#include <unistd.h>

extern char **environ;

int main(int argc, char **argv)
{
    if (argc < 2 || getchar() == EOF)
        return 1;
    FILE *file = fopen(argv[1], "w");
    if (!file)
        return 1;
    for (char **variable = environ; *variable; variable++)
        fprintf(file, "%s\n", *variable);
    fputs("end\n", file);
    fclose(file);
    for (;;)
        pause();
}

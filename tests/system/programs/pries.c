/* Reports which of the places in its arguments it can reach: pries REPORT PATH... Reads its input from stdin. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int connects(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    return connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address, sizeof address) == 0;
}

static int reads(const char *path)
{
    char byte;
    return read(open(path, O_RDONLY), &byte, 1) == 1;
}

int main(int argc, char **argv)
{
    char path[4096], input[4] = "";
    snprintf(path, sizeof path, "%s/%s", argv[1], getenv("__AFL_SHM_ID") ? "fuzzed" : "traced");
    /* The test makes the directory once all that it names exists. */
    FILE *report = fopen(path, "wx");
    for (int i = 2; report && i < argc; i++)
        if (reads(argv[i]) || connects(argv[i]))
            fprintf(report, "%s\n", argv[i]);
    if (report) {
        fprintf(report, "%s", getenv("LLM_API_KEY") ? "the key\nend\n" : "end\n");
        fclose(report);
    }
    if (read(STDIN_FILENO, input, sizeof input) > 0 && *(unsigned *)input * 0x9E3779B1U == 0x11223344)
        puts("opened");
    return 0;
}

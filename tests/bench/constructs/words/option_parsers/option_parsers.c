/* A line of words for getopt_long, with suboptions for getsubopt.
 * Build: cc -O2 -I.. option_parsers.c. Input: stdin. */
#define _GNU_SOURCE
#include <getopt.h>
#include <string.h>

#include "goal.h"

static void mount_options(char *list)
{
    static char *const names[] = {"readonly", "noexec", "blocksize", NULL};
    for (char *value; *list;) {
        if (getsubopt(&list, names, &value) == 2 && value && atoi(value) == 4096)
            goal("suboption");
    }
}

int main(void)
{
    static const struct option options[] = {{"verbose", no_argument, NULL, 'v'},
                                            {"dry-run", no_argument, NULL, 1000},
                                            {"mount", required_argument, NULL, 1001},
                                            {0}};
    char line[200], *words[16] = {"tool"};
    int count = 1;
    if (!fgets(line, sizeof line, stdin))
        return 1;
    for (char *word = strtok(line, " \n"); word && count < 15; word = strtok(NULL, " \n"))
        words[count++] = word;
    opterr = 0;
    for (int option; (option = getopt_long(count, words, "vq", options, NULL)) != -1;) {
        if (option == 1000)
            goal("flag");
        if (option == 1001)
            mount_options(optarg);
    }
    return 0;
}

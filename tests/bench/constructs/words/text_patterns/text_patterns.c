/* Lines that must fit a format of sscanf, a glob, and one alternative of an expression that was compiled earlier.
 * Build: cc -O2 -I.. text_patterns.c. Input: stdin. */
#include <fnmatch.h>
#include <regex.h>

#include "goal.h"

int main(void)
{
    regex_t request;
    regmatch_t parts[3];
    char line[100], unit[8];
    int width, height;
    regcomp(&request, "^(GET|HEAD|OPTIONS) /[[:alpha:]]+(\\.html)? HTTP/1\\.[01]", REG_EXTENDED);
    while (fgets(line, sizeof line, stdin)) {
        if (sscanf(line, "canvas size=%dx%d unit=%7[a-z]", &width, &height, unit) == 3 && width == 640)
            goal("format");
        if (fnmatch("backup-[0-9][0-9]-*.tar.?z\n", line, 0) == 0)
            goal("glob");
        if (regexec(&request, line, 3, parts, 0) == 0 && parts[1].rm_eo == 7)
            goal("alternative");
    }
    return 0;
}

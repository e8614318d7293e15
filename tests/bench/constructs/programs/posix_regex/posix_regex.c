/* A line that must match a regular expression.
 * Build: cc -O2 -I.. posix_regex.c ../driver.c. Input: file. */
#include <regex.h>
#include <string.h>

#include "goal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char text[64];
    if (size >= sizeof text)
        return 0;
    memcpy(text, data, size);
    text[size] = '\0';
    regex_t pattern;
    if (regcomp(&pattern, "^ID-[0-9]{3}-[A-F]{2}$", REG_EXTENDED | REG_NOSUB) == 0 &&
        regexec(&pattern, text, 0, NULL, 0) == 0)
        goal("match");
    return 0;
}

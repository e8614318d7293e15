/* Prints how the recorder of calls writes a literal that a harness passes. */
#include "../../../data/harness/recorder.c" /* NOLINT(bugprone-suspicious-include) */

int main(void)
{
    const char *expression = record_pointer("1.0");
    return !expression || puts(expression) < 0;
}

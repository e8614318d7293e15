/* Which crashes are one bug: those with the same class of fault at the same place. docs/findings.md has the rules. */
#pragma once

#include "findings/fault_report.h"

/* Where the bug is: the innermost frame that is not the runtime's, a mere wrapper or, if there is any other, the
 * harness's. Borrowed; NULL if there is none. */
const StackFrame *fault_place(const FaultReport *report);

/* The class of fault and the function, such as "memory parse". No edit within the function changes it. */
char *fault_key(const FaultReport *report);

/*
 * One or more texts. Two reports are of one bug if they share any. The first is the most lasting: where the source can
 * be read, it holds the text of the line and not its number. `build` names the program's build, and may be NULL.
 */
GPtrArray *fault_signatures(const FaultReport *report, const char *build);

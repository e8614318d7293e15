/* How aafl talks to the trial build of a harness, whose guesses about the library can be changed between runs. */
#include <stdint.h>

enum { TRIAL_MOST_STEPS = 512, TRIAL_MOST_RULES = 8192, TRIAL_MOST_BYTES = 1 << 20 };

/* Followed by the rules' values, the input and the replacement. */
typedef struct {
    uint32_t rules, input_size;
    int32_t replacement_size; /* unless it is -1, the replacement replaces all data that calls are given */
    uint32_t skip_opening;
    int32_t only; /* unless it is -1, the one function that is really called */
    uint32_t milliseconds;
} TrialRequest;

typedef struct {
    int32_t offset; /* in the input, of the byte that chose it; -1 if the script did not choose it */
    uint16_t function;
    uint8_t entered;  /* the library was really called */
    uint8_t kept;     /* an object came of it */
    uint8_t is_asked; /* another call needed an object, and asked it for one */
    uint8_t got_null; /* in place of one of its objects */
} TrialStep;

enum trial_ending { TRIAL_PASSED, TRIAL_CRASHED, TRIAL_LEAKED, TRIAL_EXCESSIVE };

/* Sent up to its last step. */
typedef struct {
    uint32_t ending;
    int32_t latest;     /* the step that was entered last; -1 for none */
    uint32_t releasing; /* all calls had returned */
    uint32_t count;
    TrialStep steps[TRIAL_MOST_STEPS];
} TrialReply;

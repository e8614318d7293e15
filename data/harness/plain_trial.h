/* How aafl talks to the trial build of a plain harness, which has every step of its plan and is told which to run. */
#include <stdint.h>

enum { PLAIN_MOST_STEPS = 256, PLAIN_MOST_SAMPLES = 512, PLAIN_ROUNDS = 4, PLAIN_PRIORITIES = 3 };

typedef struct {
    uint8_t on[PLAIN_MOST_STEPS], variants[PLAIN_MOST_STEPS][5];
    /* For the files samples/0, samples/1 and so on: 0 leaves one out, and the others run from 1 to PLAIN_PRIORITIES. */
    uint8_t samples[PLAIN_MOST_SAMPLES];
    uint32_t rounds;             /* The first runs a sample without options, and each other with random ones. */
    uint32_t watched;            /* a step */
    uint32_t keeps;              /* what the run covers counts as known from then on */
    int32_t round;               /* outside the server, the one that each input gets; -1 lets its size choose */
    uint32_t milliseconds;       /* after which one sample counts as too slow */
    uint32_t total_milliseconds; /* after which no further sample begins */
} PlainRequest;

enum plain_ending { PLAIN_PASSED, PLAIN_CRASHED, PLAIN_LEAKED, PLAIN_EXCESSIVE };

typedef struct {
    uint32_t ending;
    uint32_t sample, round;      /* the last that began */
    uint32_t edges, gain;        /* all that it covered, and those that were not known */
    uint32_t reached, succeeded; /* the runs in which the watched step did */
    uint32_t microseconds;
    struct {
        uint32_t edges, gain, microseconds; /* Its gain is over the samples before it. */
    } samples[PLAIN_MOST_SAMPLES];
} PlainReply;

static inline uint32_t plain_option(uint32_t round, uint32_t input_size, uint32_t option)
{
    uint32_t value = (round * 7919 + input_size) * 2654435761u + option * 40503;
    for (int i = 0; i < 2; i++)
        value = (value ^ value >> 15) * 2246822519u;
    return round ? value ^ value >> 13 : 0;
}

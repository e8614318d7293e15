/* Chooses the bytes to free. Few free bytes make a small query, and leave the rest of the input as it was. */
#pragma once

#include "engine/solver/problem.h"

/* Each returns sets of offsets, in a GPtrArray of GArrays, with the most promising set first. */

/* The stored side of a comparison with something computed, if the goal is one (input-to-state, as in Redqueen). */
GPtrArray *problem_stored_sides(Problem *problem);
/* More and more of the bytes that the goal reads, and then also the bytes that the path constraint ties to them. */
GPtrArray *problem_windows(Problem *problem, unsigned most_bytes);
/* At most one set: the goal's bytes, and those that short conditions of the path tie to them, even through others. */
GPtrArray *problem_system(Problem *problem, unsigned most_bytes);

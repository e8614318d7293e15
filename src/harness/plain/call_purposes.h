/* What a function is for in a main job, as far as its name and its arguments tell. */
#pragma once

#include "harness/api/api.h"

/* Whether its caller makes such an object by declaring it and filling in its version. */
bool kind_is_declared(const Kind *kind);
/* Whether a plain harness can call it. Unlike the explorer, it can declare objects. */
bool purpose_is_callable(const Function *function);
/* The argument through which the function would get the input; NULL if it starts no job. For a structure with fields
 * for its buffers, that is the structure. */
const Arg *purpose_input(const Function *function);
/* Whether it only attaches a file or buffer to its object, which later calls then read or write. */
bool purpose_attaches_input(const Function *function);
bool purpose_attaches_output(const Function *function);
bool purpose_writes(const Function *function);
/* Whether it says how its object is to read. */
bool purpose_configures(const Function *function);
/* Whether it limits the size of the images that its object reads. */
bool purpose_limits(const Function *function);
/* Whether it encodes or decodes one more block of a stream, which may refer to the blocks before it. */
bool purpose_continues(const Function *function);
/* Whether that argument is a dictionary, which is data that a codec may refer to. */
bool purpose_is_dictionary(const Function *function, const Arg *arg);
/* Whether that argument is a structure that says how long the bytes after it are, such as a packet's header. */
bool purpose_describes_bytes(const Api *api, const Function *function, const Arg *arg);
/* Whether that field of such a structure is a length. */
bool field_is_length(json_object *field);
bool purpose_takes_image_size(const Function *function);
/* Whether it can work on what was read, and leaves the parts of that in place. */
bool purpose_uses(const Function *function);
/* Whether it moves its object on, as against only looking at it. */
bool purpose_advances(const Function *function);
bool purpose_constructs(const Function *function);
/* The argument that it may release, if that is an object with this key; else NULL. */
const Arg *purpose_releases(const Function *function, const char *key);
/* The Functions that undo an encoder, the likeliest first. */
GPtrArray *purpose_inverses(const Api *api, const Function *encoder);

/* One type may serve for reading and for writing, with a destructor for each. Returns the pairs of words in which the
 * names of such destructors differ, one after the other. */
GPtrArray *purpose_twin_words(const Api *api);
/* Whether the two functions are for different ones of those uses. */
bool purposes_differ(const GPtrArray *twin_words, const Function *first, const Function *second);

/* What the comment on a declaration says about ownership. It makes the first guess, and measuring has the last word. */
#pragma once

#include "harness/api/api.h"

enum documented { DOCUMENTED_NOT, DOCUMENTED_BORROWED, DOCUMENTED_OWNED };

enum documented comment_on_result(const Function *function);
/* Whether it says that the function takes an argument over. */
bool comment_says_taken(const Function *function);
/* Whether it says that the function leaves its object alive. */
bool comment_says_partial(const Function *function);
/* Whether it says that the function sets up an object in the caller's memory. */
bool comment_says_initialises(const Function *function);
/* Whether the constructor's comment says to release its product with that function. */
bool comment_names_destructor(const Function *constructor, const Function *destructor);

#include "library/texts.h"

#include "harness-texts.inc"

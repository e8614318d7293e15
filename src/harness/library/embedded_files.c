#include "harness/library/embedded_files.h"

#include "harness-texts.inc"

/* The condition flags of ARM and ARM64, from libVEX's lazy record of the instruction that last set them. */
#pragma once

#include "engine/arch/arch.h"

enum { ARM_ALWAYS = 14 };

enum arm_helper {
    ARM_NO_HELPER,
    ARM_CONDITION, /* the condition is in the first argument, above the operation */
    ARM_CARRY,
    ARM_OVERFLOW,
    ARM_ALL_FLAGS,
    ARM_CRC, /* and the next three, for 1, 2, 4 and 8 bytes */
    ARM_CRC_C = ARM_CRC + 4,
};

unsigned arm_find_helper(const char *name);
Value arm_helper(Graph *graph, unsigned helper, const Value *arguments);
Value arm64_helper(Graph *graph, unsigned helper, const Value *arguments);

/* These take the four words of a state that hold the record. The flags are in bits 28 to 31. */
void arm_set_flags(uint8_t *record, uint32_t status);
uint32_t arm_flags(HelperModel model, const uint8_t *record);
bool arm_condition_holds(HelperModel model, const uint8_t *record, unsigned condition);

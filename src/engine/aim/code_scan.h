/* Decodes the user's code in a module from end to end, for the places at which control may go elsewhere. */
#pragma once

#include "engine/aim/code_pointers.h"

typedef struct {
    Place start, end;
    bool has_symbol;
} CodeRange;

/* A jump, branch, call, return or stop. A call that has a sanitizer report a fault counts as a jump. */
typedef struct {
    Place at, target, otherwise; /* the target is 0 if it is indirect */
    enum flow flow;
    bool is_report;
    bool goes_on; /* the next instruction may run after it */
} Transfer;

/* The instruction or object at `from` holds the address of the function or object at `to`. */
typedef struct {
    Place from, to;
} Reference;

typedef struct {
    GArray *ranges, *transfers; /* in rising order, if the modules are added so */
    GArray *leaders;            /* of Place, in any order: where a basic block begins */
    GArray *references;
    bool misses_pointers; /* some calls through pointers cannot be followed by the references */
} CodeScan;

CodeScan code_scan_new(void);
void code_scan_clear(CodeScan *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodeScan, code_scan_clear)

/* It stops after `*bytes_left` of code, and takes off what it has read. */
void code_scan_add(CodeScan *scan, const Module *module, int64_t *bytes_left);

/* The place without the bits that tell an instruction set or the half of an instruction. */
static inline Place plain_place(const Module *module, uint64_t address)
{
    return place_in(module, module_shown_address(module, address));
}

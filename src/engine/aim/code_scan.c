#include "engine/aim/code_scan.h"

#include <gelf.h>

#include "engine/elf/noreturn_calls.h"

CodeScan code_scan_new(void)
{
    return (CodeScan){g_array_new(false, false, sizeof(CodeRange)), g_array_new(false, false, sizeof(Transfer)),
                      g_array_new(false, false, sizeof(Place)), g_array_new(false, false, sizeof(Reference)), false};
}

void code_scan_clear(CodeScan *scan)
{
    g_array_unref(scan->ranges);
    g_array_unref(scan->transfers);
    g_array_unref(scan->leaders);
    g_array_unref(scan->references);
}

typedef struct {
    CodeScan *scan;
    const Module *module;
    const CodePointers *pointers;
    GHashTable *callees; /* address -> whether it never returns */
    int64_t *bytes_left;
} Reading;

static void add_leader(const Reading *reading, Place place)
{
    g_array_append_val(reading->scan->leaders, place);
}

static void add_reference(const Reading *reading, Place from, uint64_t address)
{
    Reference reference = {from, plain_place(reading->module, code_pointers_object(reading->pointers, address))};
    g_array_append_val(reading->scan->references, reference);
}

static bool never_returns(const Reading *reading, uint64_t callee)
{
    gpointer key = GSIZE_TO_POINTER(callee), known;
    if (!g_hash_table_lookup_extended(reading->callees, key, NULL, &known))
        g_hash_table_insert(reading->callees, key,
                            known = GINT_TO_POINTER(function_never_returns(reading->module, callee)));
    return known != NULL;
}

static Transfer transfer_of(const Reading *reading, uint64_t address, const Decoded *decoded)
{
    const Module *module = reading->module;
    uint64_t otherwise = decoded->otherwise ? decoded->otherwise : address + decoded->length;
    Transfer transfer = {plain_place(module, address), decoded->target ? plain_place(module, decoded->target) : 0,
                         plain_place(module, otherwise), .flow = decoded->flow};
    const Symbol *callee = decoded->flow == FLOW_CALL ? module_function(module, decoded->target) : NULL;
    transfer.is_report = callee && g_str_has_prefix(callee->name, "__asan_report_");
    transfer.flow = transfer.is_report ? FLOW_JUMP : transfer.flow;
    transfer.goes_on = transfer.flow == FLOW_BRANCH ||
                       (transfer.flow == FLOW_CALL && !(decoded->target && never_returns(reading, decoded->target)));
    return transfer;
}

/* Padding after a jump belongs to no block, or it would seem to lead into the next. */
static void read_range(const Reading *reading, uint64_t start, uint64_t end, bool has_symbol)
{
    const Module *module = reading->module;
    if (start >= end || *reading->bytes_left <= 0 || module_is_runtime_at(module, start))
        return;
    end = start + MIN(end - start, (uint64_t)*reading->bytes_left);
    *reading->bytes_left -= (int64_t)(end - start);
    CodeRange range = {plain_place(module, start), plain_place(module, end), has_symbol};
    g_array_append_val(reading->scan->ranges, range);
    add_leader(reading, range.start);
    add_leader(reading, range.end);
    Decoded decoded;
    bool has_left = false;
    for (uint64_t address = start; address < end; address += decoded.length) {
        if (!module_decode(module, address, &decoded)) {
            decoded.length = module->arch->architecture->word_bytes == 4 && module->arch != &arch_x86 ? 2 : 1;
            continue;
        }
        if (decoded.flow == FLOW_PADDING)
            continue;
        if (has_left)
            add_leader(reading, plain_place(module, address));
        has_left = false;
        uint64_t operand = decoded.flow != FLOW_NEXT && decoded.target
                               ? 0
                               : code_pointers_operand(reading->pointers, module, address, decoded.length);
        if (operand)
            add_reference(reading, plain_place(module, address), operand);
        if (decoded.flow == FLOW_NEXT)
            continue;
        Transfer transfer = transfer_of(reading, address, &decoded);
        g_array_append_val(reading->scan->transfers, transfer);
        if (transfer.target)
            add_leader(reading, transfer.target);
        if (transfer.flow == FLOW_BRANCH)
            add_leader(reading, transfer.otherwise);
        has_left = !transfer.goes_on;
    }
}

/* What lies between the symbols is read too: the PLT, and all the code of a stripped file. */
static void read_section(const Reading *reading, uint64_t start, uint64_t end)
{
    const GArray *functions = reading->module->functions;
    for (unsigned i = 0; i < functions->len; i++) {
        const Symbol *function = &g_array_index(functions, Symbol, i);
        if (function->address < start || function->address >= end || function->size == 0)
            continue;
        read_range(reading, start, module_shown_address(reading->module, function->address), false);
        start = MIN(function->address + function->size, end);
        read_range(reading, function->address, start, true);
        start = module_shown_address(reading->module, start);
    }
    read_range(reading, start, end, false);
}

void code_scan_add(CodeScan *scan, const Module *module, int64_t *bytes_left)
{
    g_auto(CodePointers) pointers = code_pointers_read(module);
    g_autoptr(GHashTable) callees = g_hash_table_new(NULL, NULL);
    Reading reading = {scan, module, &pointers, callees, NULL};
    reading.bytes_left = bytes_left;
    GElf_Shdr header;
    uint64_t read_up_to = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section)) && gelf_getshdr(section, &header);) {
        if (!(header.sh_flags & SHF_EXECINSTR) || header.sh_addr < read_up_to)
            continue;
        read_up_to = header.sh_addr + header.sh_size;
        read_section(&reading, header.sh_addr, read_up_to);
    }
    for (unsigned i = 0; i < pointers.pointers->len; i++) {
        const StoredPointer *pointer = &g_array_index(pointers.pointers, StoredPointer, i);
        add_reference(&reading, plain_place(module, code_pointers_object(&pointers, pointer->slot)), pointer->value);
    }
    scan->misses_pointers |= !code_pointers_can_decode(module) || pointers.objects->len == 0;
}

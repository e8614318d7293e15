#include "engine/trace/code_cache.h"

void instruction_free(gpointer instruction)
{
    g_free(((Instruction *)instruction)->code);
    g_free(instruction);
}

static void begin_trace(Machine *machine, Instruction *instruction)
{
    instruction->trace_number = machine->tracer->trace_number;
    instruction->executions = instruction->last_site = 0;
    instruction->last_run = 0;
    instruction->destinations[0] = instruction->destinations[1] = 0;
    instruction->samples[0] = instruction->samples[1] = 0;
    instruction->loop_test = (LoopTest){0};
    instruction->index_range = (SampledRange){0};
    g_ptr_array_add(machine->fetched, instruction);
}

static bool check(Machine *machine, Instruction *instruction)
{
    const Arch *arch = machine->arch;
    uint64_t pc = instruction->address,
             address = arch->architecture->word_bytes == 4 ? arch_code_address(arch, pc) : pc;
    unsigned mode = arch->mode ? machine->context.bytes[arch->mode] : 0;
    const Mapping *mapping = maps_find(machine->memory->maps, address);
    uint8_t bytes[ARCH_MAX_INSTRUCTION_BYTES] = {0};
    if (!mapping || !mapping->executable ||
        !memory_read(machine->memory, address, bytes, MIN(sizeof bytes, mapping->end - address)))
        return false;
    if (!instruction->code || instruction->code->mode != mode ||
        memcmp(instruction->code->bytes, bytes, sizeof bytes) != 0) {
        g_free(instruction->code);
        instruction->code = lifter_lift(machine->tracer->lifter, bytes, pc, mode);
        instruction->runs_before_trim = 0;
    }
    if (instruction->trace_number != machine->tracer->trace_number)
        begin_trace(machine, instruction);
    Place place = maps_place(machine->memory->maps, pc);
    if (place != instruction->place)
        instruction->in_runtime = module_is_runtime_at(mapping->module, place_address(place));
    instruction->place = place;
    instruction->hook = g_hash_table_lookup(machine->hooks, GSIZE_TO_POINTER(pc));
    /* Writable code may change at any time. */
    instruction->checked = mapping->writable ? 0 : machine->tracer->check;
    return true;
}

static Instruction *look_up(Tracer *tracer, uint64_t address)
{
    Instruction *instruction = g_hash_table_lookup(tracer->instructions, GSIZE_TO_POINTER(address));
    if (!instruction) {
        instruction = g_new0(Instruction, 1);
        instruction->address = address;
        instruction->in_runtime = true;
        g_hash_table_insert(tracer->instructions, GSIZE_TO_POINTER(address), instruction);
    }
    return instruction;
}

Instruction *code_cache_fetch(Machine *machine)
{
    uint64_t pc = machine->context.pc;
    Instruction *none[2] = {0}, **followers = machine->previous ? machine->previous->followers : none;
    Instruction *instruction = followers[0] && followers[0]->address == pc ? followers[0] : followers[1];
    if (G_UNLIKELY(!instruction || instruction->address != pc)) {
        followers[1] = followers[0];
        followers[0] = instruction = look_up(machine->tracer, pc);
    }
    if (G_UNLIKELY(instruction->checked != machine->tracer->check) && !check(machine, instruction))
        return NULL;
    machine->previous = instruction;
    return instruction;
}

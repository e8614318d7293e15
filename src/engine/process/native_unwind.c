#include "engine/process/native_unwind.h"

#include <elfutils/libdwfl.h>

/* libdw's own search may ask a server. */
static int find_no_debug_file(G_GNUC_UNUSED Dwfl_Module *module, G_GNUC_UNUSED void **data,
                              G_GNUC_UNUSED const char *name, G_GNUC_UNUSED Dwarf_Addr base,
                              G_GNUC_UNUSED const char *file, G_GNUC_UNUSED const char *link,
                              G_GNUC_UNUSED GElf_Word checksum, G_GNUC_UNUSED char **found)
{
    return -1;
}

static int add_frame(Dwfl_Frame *frame, void *data)
{
    GArray *addresses = data;
    Dwarf_Addr address;
    bool is_current;
    if (!dwfl_frame_pc(frame, &address, &is_current))
        return DWARF_CB_ABORT;
    address -= !is_current;
    g_array_append_val(addresses, address);
    return addresses->len < UNWIND_MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* A call through a bad pointer lands where no module is, and has just pushed its return address. */
static void add_caller_of_wild_call(const Process *process, pid_t thread, GArray *addresses)
{
    const Arch *arch = process->launcher->arch;
    uint64_t stack, caller;
    if (!arch->read_register(thread, arch->sp, &stack) || !process_read(process, stack, &caller, sizeof caller))
        return;
    caller--;
    g_array_insert_val(addresses, 1, caller);
}

GArray *native_unwind(const Process *process, pid_t thread)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debug_file};
    GArray *addresses = g_array_new(false, false, sizeof(uint64_t));
    Dwfl *session = dwfl_begin(&callbacks);
    if (session && dwfl_linux_proc_report(session, thread) == 0 && dwfl_report_end(session, NULL, NULL) == 0 &&
        dwfl_linux_proc_attach(session, thread, true) == 0)
        dwfl_getthread_frames(session, thread, add_frame, addresses);
    if (addresses->len > 0 && !dwfl_addrmodule(session, g_array_index(addresses, uint64_t, 0)))
        add_caller_of_wild_call(process, thread, addresses);
    dwfl_end(session);
    return addresses;
}

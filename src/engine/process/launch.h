/* Starts a target on one input, outside afl-fuzz, in the way that its kind of binary expects. */
#pragma once

#include "engine/elf/elf_module.h"
#include "engine/process/target.h"

#define LAUNCH_MAX_FILE_BYTES (256 << 20)

typedef struct {
    const Target *target; /* borrowed */
    const Arch *arch;
    Modules *modules;
    char *emulator;                   /* qemu-user's path, and `argv` its arguments; NULL for a native target */
    uint64_t guest_base, guest_bytes; /* where the emulator keeps the target's memory */
    char **argv, **env;
    char *input_directory, *input_path;
    char *output_path; /* if set, a file that gets standard output and error */
    bool input_on_stdin;
    bool has_driver;             /* libFuzzer or libAFLDriver */
    bool size_is_input;          /* asking for the input's size counts as reading it */
    const char *redirected_path; /* the fixed path whose opening must reach input_path instead; or NULL */
} Launcher;

/* Input files go into a new directory below `scratch`. */
Launcher *launcher_new(const Target *target, const char *scratch, GError **error);
void launcher_free(Launcher *launcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launcher, launcher_free)

/* The child is under ptrace and about to stop at its first instruction. -1 on failure. */
pid_t launcher_start(Launcher *launcher, GBytes *input, GError **error);

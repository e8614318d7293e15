/* All that is needed to start a target on any input. launch.h makes one. */
#pragma once

#include "engine/process/process_operations.h"
#include "engine/process/target.h"

struct Launcher {
    const Target *target; /* borrowed */
    const Arch *arch;
    Modules *modules;
    const ProcessOperations *operations;
    const char *executable;           /* borrowed: the target or its emulator */
    int directory_descriptor;         /* if not 0, the executable is started with the input's directory open as this */
    char *emulator;                   /* qemu-user's path, and `argv` its arguments; NULL for a native target */
    uint64_t guest_base, guest_bytes; /* where the target's memory lies in the host process */
    char **argv, **env;
    char *input_directory, *input_path;
    char *output_path; /* if set, a file that gets standard output and error */
    bool input_on_stdin;
    bool has_driver;             /* libFuzzer or libAFLDriver */
    bool size_is_input;          /* asking for the input's size counts as reading it */
    const char *redirected_path; /* the fixed path whose opening must reach input_path instead; or NULL */
};

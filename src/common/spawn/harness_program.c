#include "common/spawn/harness_program.h"

#include "common/base/files.h"

bool program_is_libfuzzer(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return mapped_file_contains(file, "ignore_remaining_args");
}

bool program_is_for_honggfuzz(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return mapped_file_contains(file, "_LIBHFUZZ_");
}

bool program_takes_fork_server(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return !mapped_file_contains(file, "__AFL_SHM_ID") && mapped_file_contains(file, ".symtab") &&
           mapped_file_contains(file, "LLVMFuzzerTestOneInput") &&
           (program_is_libfuzzer(path) || program_is_for_honggfuzz(path));
}

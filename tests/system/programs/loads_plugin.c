/* loads_plugin LIBRARY: reads standard input, and only then loads the library that checks it, and unloads it again. */
#include <dlfcn.h>
#include <unistd.h>

#include "goal.h"

int main(int argc, char **argv)
{
    static uint8_t buffer[4096];
    ssize_t size = read(STDIN_FILENO, buffer, sizeof buffer);
    void *plugin = argc == 2 && size > 0 ? dlopen(argv[1], RTLD_LAZY) : NULL;
    if (!plugin)
        return 2;
    int (*check)(const uint8_t *, size_t) = dlsym(plugin, "LLVMFuzzerTestOneInput");
    check(buffer, (size_t)size);
    return dlclose(plugin);
}

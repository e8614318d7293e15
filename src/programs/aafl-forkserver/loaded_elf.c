#include "programs/aafl-forkserver/loaded_elf.h"

#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef ElfW(Ehdr) FileHeader;
typedef ElfW(Shdr) Section;
typedef ElfW(Sym) Symbol;

typedef struct {
    const char *bytes;
    size_t size;
    const Section *sections;
    unsigned count;
    ElfW(Addr) bias;
} Image;

typedef struct {
    const char *name;
    void (*on_section)(Region section); /* NULL if a function is sought */
    Region function;
} Search;

static bool is_inside(const Image *image, size_t offset, size_t size)
{
    return offset <= image->size && size <= image->size - offset;
}

static bool has_name(const Image *image, unsigned table, size_t offset, const char *name)
{
    return table < image->count && is_inside(image, image->sections[table].sh_offset + offset, strlen(name) + 1) &&
           strcmp(image->bytes + image->sections[table].sh_offset + offset, name) == 0;
}

static Region region_at(const Image *image, ElfW(Addr) address, size_t size)
{
    return (Region){(void *)(image->bias + address), size}; // NOLINT(performance-no-int-to-ptr): the loader's own sum
}

static void search_symbols(const Image *image, const Section *table, Search *search)
{
    const Symbol *symbols = (const Symbol *)(image->bytes + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        if (symbols[i].st_shndx != SHN_UNDEF && has_name(image, table->sh_link, symbols[i].st_name, search->name))
            search->function = region_at(image, symbols[i].st_value, symbols[i].st_size);
    }
}

static void search_image(Image *image, Search *search)
{
    const FileHeader *header = (const FileHeader *)image->bytes;
    if (!is_inside(image, header->e_shoff, header->e_shnum * sizeof(Section)))
        return;
    image->sections = (const Section *)(image->bytes + header->e_shoff);
    image->count = header->e_shnum;
    for (const Section *section = image->sections; section < image->sections + image->count; section++) {
        if (search->on_section && has_name(image, header->e_shstrndx, section->sh_name, search->name))
            search->on_section(region_at(image, section->sh_addr, section->sh_size));
        if (!search->on_section && section->sh_type == SHT_SYMTAB &&
            is_inside(image, section->sh_offset, section->sh_size))
            search_symbols(image, section, search);
    }
}

/* The program comes first, and has no name. */
static int search_module(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    Search *search = data;
    struct stat status;
    int file = open(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return !search->on_section;
    void *bytes = fstat(file, &status) == 0 ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    close(file);
    if (bytes != MAP_FAILED) {
        search_image(&(Image){bytes, status.st_size, .bias = module->dlpi_addr}, search);
        munmap(bytes, status.st_size);
    }
    return !search->on_section;
}

Region loaded_function(const char *name)
{
    Search search = {.name = name};
    dl_iterate_phdr(search_module, &search);
    return search.function;
}

void loaded_sections(const char *name, void (*func)(Region section))
{
    dl_iterate_phdr(search_module, &(Search){name, .on_section = func});
}

#include "engine/elf/function_names.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

/* Debian keeps libiberty's header in a folder of its own, and Fedora does not. */
#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#define OPERATOR "operator(?:\\(\\)|\\[\\]|<=>|<<=?|>>=?|->\\*?|[<>]=?)"

char *function_full_name(const char *symbol)
{
    char *readable = cplus_demangle(symbol, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    return readable ? readable : g_strdup(symbol);
}

/* Takes the text. */
static char *replace(char *text, const char *pattern, const char *replacement)
{
    char *changed = g_regex_replace(text_regex(pattern), text, -1, 0, replacement, 0, NULL);
    if (changed)
        g_free(text);
    return changed ? changed : text;
}

char *function_short_name(const char *symbol)
{
    char *name = cplus_demangle(symbol, DMGL_AUTO);
    if (!name)
        return g_strdup(symbol);
    /* Rust writes a method as <Type as Trait>::method, or as <Type>::method. */
    name = replace(name, "\\A<((?:(?! as )[^<>]|(<(?:->|[^<>]|(?2))*+>))++)(?: as (?:[^<>]|(?2))*+)?>", "\\1");
    name = replace(name,
                   OPERATOR "(*SKIP)(*FAIL)|\\(anonymous namespace\\)::|\\[abi:\\w+\\]|"
                            "(?:::| )?(<(?:" OPERATOR "|->|[^<>]|(?1))*+>)|(\\((?:[^()]|(?2))*+\\))(?: const)?",
                   "");
    return name;
}

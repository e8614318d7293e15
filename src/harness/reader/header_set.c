#include "harness/reader/header_set.h"

#include "common/base/error.h"
#include "common/base/files.h"
#include "harness/reader/clang_cursors.h"

#define MOST_ROUNDS 40
#define PRELUDE "#define _GNU_SOURCE 1\n#include <stdbool.h>\n#include <stdint.h>\n#include <stdio.h>\n"
#define PRELUDE_LINES 4

typedef struct {
    Reader *reader;
    GPtrArray *includes;   /* as they are spelt */
    GHashTable *lines;     /* file -> the number of the include that first led to it, from 1 */
    GHashTable *effective; /* the numbers of those that brought anything new */
} Headers;

static void note_inclusion(CXFile file, CXSourceLocation *stack, unsigned depth, CXClientData data)
{
    Headers *headers = data;
    unsigned line = 0;
    if (depth > 0)
        clang_getExpansionLocation(stack[depth - 1], NULL, &line, NULL, NULL);
    if (line <= PRELUDE_LINES || g_hash_table_contains(headers->lines, file))
        return;
    g_hash_table_insert(headers->lines, file, GUINT_TO_POINTER(line - PRELUDE_LINES));
    g_hash_table_add(headers->effective, GUINT_TO_POINTER(line - PRELUDE_LINES));
}

static CXTranslationUnit parse_includes(Headers *headers)
{
    Reader *reader = headers->reader;
    g_autoptr(GString) text = g_string_new(PRELUDE);
    each_of (const char, include, headers->includes)
        g_string_append_printf(text, "#include \"%s\"\n", include);
    g_auto(GStrv) flags = json_texts(reader->request, reader->cxx ? "cxx_flags" : "c_flags");
    CXTranslationUnit unit = parse_unit(reader, reader->cxx ? "/headers.cc" : "/headers.c", text->str, flags,
                                        CXTranslationUnit_DetailedPreprocessingRecord | CXTranslationUnit_KeepGoing);
    g_hash_table_remove_all(headers->lines);
    g_hash_table_remove_all(headers->effective);
    if (unit)
        clang_getInclusions(unit, note_inclusion, headers);
    return unit;
}

/* The number of the include that brought the first error; 0 if there is none. */
static unsigned find_culprit(Headers *headers, CXTranslationUnit unit, const char **message)
{
    unsigned culprit = 0;
    for (unsigned i = 0; !culprit && i < clang_getNumDiagnostics(unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
            CXFile file = NULL;
            unsigned line = 0;
            clang_getExpansionLocation(clang_getDiagnosticLocation(diagnostic), &file, &line, NULL, NULL);
            culprit = GPOINTER_TO_UINT(g_hash_table_lookup(headers->lines, file));
            culprit = culprit ? culprit : (unsigned)CLAMP((int)line - PRELUDE_LINES, 1, (int)headers->includes->len);
            *message =
                take_string(headers->reader, clang_formatDiagnostic(diagnostic, CXDiagnostic_DisplaySourceLocation));
        }
        clang_disposeDiagnostic(diagnostic);
    }
    return culprit;
}

/* A header that fails may only need another before it, so it gets one more chance at the end. */
static CXTranslationUnit settle(Headers *headers, const char **first_message)
{
    g_autoptr(GPtrArray) postponed = g_ptr_array_new();
    for (int round = 0; headers->includes->len > 0; round++) {
        CXTranslationUnit unit = parse_includes(headers);
        const char *message = NULL;
        unsigned culprit = unit ? find_culprit(headers, unit, &message) : 0;
        if (!culprit)
            return unit;
        clang_disposeTranslationUnit(unit);
        *first_message = *first_message ? *first_message : message;
        char *include = g_ptr_array_steal_index(headers->includes, culprit - 1);
        if (list_has(postponed, include))
            json_set_text(json_map(headers->reader->api, "broken_headers"), include, message);
        if (round >= MOST_ROUNDS)
            g_ptr_array_set_size(headers->includes, (int)culprit - 1);
        else if (!list_has(postponed, include))
            g_ptr_array_add(headers->includes, include);
        list_include(postponed, include);
    }
    return NULL;
}

static enum CXChildVisitResult find_cxx(CXCursor cursor, G_GNUC_UNUSED CXCursor parent, CXClientData reader)
{
    if (!cursor_file(reader, cursor))
        return CXChildVisit_Continue;
    bool is_function = cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
                       cursor.kind == CXCursor_Constructor;
    const char *symbol = is_function ? take_string(reader, clang_Cursor_getMangling(cursor)) : "";
    if (g_str_has_prefix(symbol, "_Z") && g_hash_table_contains(((Reader *)reader)->symbols, symbol))
        return CXChildVisit_Break;
    return is_function ? CXChildVisit_Continue : CXChildVisit_Recurse;
}

static void list_header(CXFile file, G_GNUC_UNUSED CXSourceLocation *stack, G_GNUC_UNUSED unsigned depth,
                        CXClientData data)
{
    Reader *reader = data;
    g_autofree char *path = g_canonicalize_filename(take_string(reader, clang_File_tryGetRealPathName(file)), "/");
    if (path_within(path, reader->root))
        json_include_text(json_list(reader->api, "header_files"), path);
}

static CXTranslationUnit read_in_language(Reader *reader, bool cxx, const char **message)
{
    g_autoptr(GPtrArray) includes = g_ptr_array_new();
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL), effective = g_hash_table_new(NULL, NULL);
    json_each (include, json_member(reader->request, "includes"))
        g_ptr_array_add(includes, (char *)json_object_get_string(include));
    reader->cxx = cxx;
    json_object_object_del(reader->api, "broken_headers");
    CXTranslationUnit unit = settle(&(Headers){reader, includes, lines, effective}, message);
    if (unit)
        clang_getInclusions(unit, list_header, reader);
    json_set_texts(reader->api, "includes", NULL);
    json_set_flag(reader->api, "cxx", cxx);
    each_of (const char, include, includes)
        if (g_hash_table_contains(effective, GUINT_TO_POINTER(include_index + 1)))
            json_append_text(json_member(reader->api, "includes"), include);
    return unit;
}

CXTranslationUnit read_headers(Reader *reader, GError **error)
{
    const char *message = NULL;
    CXTranslationUnit as_cxx = json_flag(reader->request, "cxx") ? read_in_language(reader, true, &message) : NULL;
    /* A library written in C++ may still have an interface for C alone. */
    if (as_cxx && clang_visitChildren(clang_getTranslationUnitCursor(as_cxx), find_cxx, reader))
        return as_cxx;
    CXTranslationUnit unit = read_in_language(reader, false, &message);
    if (!unit && as_cxx)
        unit = read_in_language(reader, true, &message);
    if (!unit)
        fail(error, "no public header compiles: %s", message ? message : "none was found");
    return unit;
}

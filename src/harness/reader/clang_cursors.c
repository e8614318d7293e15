#include "harness/reader/clang_cursors.h"

#include <string.h>

#include "common/base/files.h"

const char *take_string(Reader *reader, CXString string)
{
    const char *text = clang_getCString(string);
    text = g_string_chunk_insert_const(reader->texts, text ? text : "");
    clang_disposeString(string);
    return text;
}

const char *cursor_name(Reader *reader, CXCursor cursor)
{
    return take_string(reader, clang_getCursorSpelling(cursor));
}

const char *cursor_qualified_name(Reader *reader, CXCursor cursor)
{
    g_autoptr(GString) name = g_string_new(cursor_name(reader, cursor));
    for (CXCursor scope = clang_getCursorSemanticParent(cursor); clang_isDeclaration(scope.kind);
         scope = clang_getCursorSemanticParent(scope)) {
        bool is_named = scope.kind == CXCursor_Namespace || scope.kind == CXCursor_ClassDecl ||
                        scope.kind == CXCursor_ClassTemplate ||
                        (scope.kind == CXCursor_StructDecl && (reader->cxx || cursor.kind == CXCursor_CXXMethod)) ||
                        (scope.kind == CXCursor_EnumDecl && clang_EnumDecl_isScoped(scope));
        if (is_named && *cursor_name(reader, scope) && !clang_Cursor_isInlineNamespace(scope))
            g_string_prepend(g_string_prepend(name, "::"), cursor_name(reader, scope));
    }
    return g_string_chunk_insert_const(reader->texts, name->str);
}

const char *cursor_usr(Reader *reader, CXCursor cursor)
{
    return take_string(reader, clang_getCursorUSR(cursor));
}

const char *cursor_file(Reader *reader, CXCursor cursor)
{
    CXFile file = NULL;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, NULL);
    if (!file || clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)))
        return NULL;
    g_autofree char *path = g_canonicalize_filename(take_string(reader, clang_File_tryGetRealPathName(file)), "/");
    return path_within(path, reader->root) ? g_string_chunk_insert_const(reader->texts, path) : NULL;
}

static enum CXChildVisitResult add_child(CXCursor child, G_GNUC_UNUSED CXCursor parent, CXClientData children)
{
    g_array_append_val((GArray *)children, child);
    return CXChildVisit_Continue;
}

GArray *cursor_children(CXCursor cursor)
{
    GArray *children = g_array_new(false, false, sizeof(CXCursor));
    clang_visitChildren(cursor, add_child, children);
    return children;
}

CXTranslationUnit parse_unit(Reader *reader, const char *path, const char *text, char *const *flags, unsigned options)
{
    struct CXUnsavedFile file = {path, text, text ? strlen(text) : 0};
    return clang_parseTranslationUnit(reader->index, path, (const char *const *)flags,
                                      (int)g_strv_length((char **)flags), &file, text != NULL, options);
}

#include "harness/reader/declarations.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/reader/call_examples.h"
#include "harness/reader/clang_cursors.h"
#include "harness/reader/source_tokens.h"
#include "harness/reader/type_description.h"

#define MOST_FUNCTIONS 20000
#define MOST_COMMENT_BYTES 2000

static bool can_be_linked(Reader *reader, CXCursor cursor)
{
    return !clang_Cursor_isNull(clang_getCursorDefinition(cursor)) || clang_CXXMethod_isPureVirtual(cursor) ||
           clang_CXXMethod_isDefaulted(cursor) ||
           g_hash_table_contains(reader->symbols, take_string(reader, clang_Cursor_getMangling(cursor)));
}

static json_object *add_function(Reader *reader, CXCursor cursor, const char *usr, const char *name, const char *form)
{
    json_object *function = json_append_map(json_list(reader->api, "functions"));
    const char *short_name = cursor_name(reader, cursor);
    json_set_text(function, "id", reader->cxx ? usr : name);
    json_set_text(function, "name", name);
    json_set_text(function, "short_name", short_name);
    json_set_text(function, "form", form);
    json_set_text(function, "header", cursor_file(reader, cursor));
    json_set_integer(function, "node", -1);
    g_hash_table_insert(reader->by_usr, (char *)usr, function);
    if (!g_hash_table_contains(reader->by_name, short_name))
        g_hash_table_insert(reader->by_name, (char *)short_name, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(reader->by_name, short_name), function);
    return function;
}

static void set_class(Reader *reader, json_object *function, CXCursor class)
{
    g_autoptr(json_object) type = describe_type(reader, clang_getCursorType(class));
    json_set_text(function, "class", json_text(type, "key"));
}

/* A comment that a blank line parts from the declaration may belong to the one before, or to a whole section. */
static void read_comment(Reader *reader, CXCursor cursor, json_object *function)
{
    const char *comment = take_string(reader, clang_Cursor_getRawCommentText(cursor));
    bool is_documentation = text_matches(comment, "\\A(/\\*[*!]|//[/!])");
    json_set_flag(function, "internal",
                  is_documentation && text_matches(comment, "(?i)[@\\\\](internal|private)\\b|internal use only|"
                                                            "^\\W*(internal|private)\\W*$"));
    unsigned end = 0, start = 0;
    clang_getExpansionLocation(clang_getRangeEnd(clang_Cursor_getCommentRange(cursor)), NULL, &end, NULL, NULL);
    clang_getExpansionLocation(clang_getRangeStart(clang_getCursorExtent(cursor)), NULL, &start, NULL, NULL);
    if (!*comment || (!is_documentation && end + 1 < start))
        return;
    g_autofree char *words = g_regex_replace_literal(text_regex("[\\s*/]+"), comment, -1, 0, " ", 0, NULL);
    g_strstrip(words);
    g_autofree char *valid = g_utf8_make_valid(words, (gssize)strnlen(words, MOST_COMMENT_BYTES));
    json_set_text(function, "comment", valid);
}

static void read_function(Reader *reader, CXCursor cursor)
{
    const char *usr = cursor_usr(reader, cursor);
    CXCursor class = clang_getCursorSemanticParent(cursor);
    bool constructs = cursor.kind == CXCursor_Constructor;
    bool is_method = cursor.kind == CXCursor_CXXMethod && !clang_CXXMethod_isStatic(cursor);
    enum CXAvailabilityKind availability = clang_getCursorAvailability(cursor);
    if (g_hash_table_contains(reader->by_usr, usr) || g_hash_table_size(reader->by_usr) >= MOST_FUNCTIONS ||
        text_matches(cursor_name(reader, cursor), "^operator\\b") || availability > CXAvailability_Deprecated ||
        !can_be_linked(reader, cursor) || (constructs && clang_CXXRecord_isAbstract(class)))
        return;
    json_object *function = add_function(reader, cursor, usr, cursor_qualified_name(reader, cursor),
                                         constructs  ? "constructor"
                                         : is_method ? "method"
                                                     : "function");
    if (constructs || is_method)
        set_class(reader, function, class);
    json_set_text(function, "symbol", take_string(reader, clang_Cursor_getMangling(cursor)));
    json_set_flag(function, "inline", !clang_Cursor_isNull(clang_getCursorDefinition(cursor)));
    json_set_flag(function, "const", is_method && clang_CXXMethod_isConst(cursor));
    json_set_flag(function, "deprecated", availability == CXAvailability_Deprecated);
    read_comment(reader, cursor, function);
    describe_signature(reader, clang_getCursorType(cursor), cursor, function);
}

static void read_scope(Reader *reader, CXCursor scope);

static void read_class(Reader *reader, CXCursor class)
{
    read_scope(reader, class);
    g_autoptr(GArray) members = cursor_children(class);
    bool has_methods = false;
    for (guint i = 0; i < members->len; i++) {
        enum CXCursorKind kind = g_array_index(members, CXCursor, i).kind;
        if (kind == CXCursor_Constructor)
            return;
        has_methods |= kind == CXCursor_CXXMethod;
    }
    if (!has_methods || clang_CXXRecord_isAbstract(class))
        return;
    json_object *implicit =
        add_function(reader, class, cursor_usr(reader, class), cursor_qualified_name(reader, class), "constructor");
    set_class(reader, implicit, class);
}

static void read_scope(Reader *reader, CXCursor scope)
{
    g_autoptr(GArray) children = cursor_children(scope);
    for (guint i = 0; i < children->len; i++) {
        CXCursor cursor = g_array_index(children, CXCursor, i);
        if (!clang_isDeclaration(cursor.kind) || clang_getCXXAccessSpecifier(cursor) > CX_CXXPublic ||
            !cursor_file(reader, cursor))
            continue;
        if (cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
            cursor.kind == CXCursor_Constructor)
            read_function(reader, cursor);
        else if (cursor.kind == CXCursor_ClassDecl || cursor.kind == CXCursor_StructDecl)
            read_class(reader, cursor);
        else if (cursor.kind == CXCursor_UnexposedDecl || cursor.kind == CXCursor_LinkageSpec ||
                 (cursor.kind == CXCursor_Namespace &&
                  !text_matches(cursor_name(reader, cursor), "(?i)^(|details?|internal|impl|priv(ate)?)$")))
            read_scope(reader, cursor);
    }
}

static bool stands_for_integer(Reader *reader, CXCursor macro)
{
    g_autoptr(GPtrArray) tokens =
        tokens_of(reader, clang_Cursor_getTranslationUnit(macro), clang_getCursorExtent(macro));
    for (guint i = 1; i < tokens->len; i++)
        if (!text_matches(token_at(tokens, i), "^(\\d[\\dA-Fa-fxXuUlL]*|[()|+-]|<<)$") &&
            !g_hash_table_contains(reader->constants, token_at(tokens, i)))
            return false;
    return tokens->len > 1;
}

/* NULL unless it stands for one plain number. */
static const char *number_of_macro(Reader *reader, CXCursor macro)
{
    g_autoptr(GPtrArray) tokens =
        tokens_of(reader, clang_Cursor_getTranslationUnit(macro), clang_getCursorExtent(macro));
    return tokens->len == 2 && g_ascii_isdigit(*token_at(tokens, 1)) ? token_at(tokens, 1) : NULL;
}

static enum CXChildVisitResult read_name(CXCursor cursor, G_GNUC_UNUSED CXCursor parent, CXClientData data)
{
    Reader *reader = data;
    bool is_macro = cursor.kind == CXCursor_MacroDefinition;
    if ((!is_macro && !clang_isDeclaration(cursor.kind)) || cursor.kind == CXCursor_ParmDecl ||
        clang_getCXXAccessSpecifier(cursor) > CX_CXXPublic || !cursor_file(reader, cursor))
        return CXChildVisit_Continue;
    char *name = (char *)cursor_name(reader, cursor);
    g_hash_table_add(reader->names, name);
    if (is_macro ? stands_for_integer(reader, cursor)
                 : cursor.kind == CXCursor_EnumConstantDecl && g_str_equal(name, cursor_qualified_name(reader, cursor)))
        g_hash_table_insert(reader->constants, name, is_macro ? (char *)number_of_macro(reader, cursor) : NULL);
    return CXChildVisit_Recurse;
}

void read_declarations(Reader *reader, CXTranslationUnit unit)
{
    CXCursor top = clang_getTranslationUnitCursor(unit);
    clang_visitChildren(top, read_name, reader);
    read_scope(reader, top);
    g_autoptr(GArray) children = cursor_children(top);
    for (guint i = 0; i < children->len; i++) {
        CXCursor cursor = g_array_index(children, CXCursor, i);
        if (cursor.kind == CXCursor_MacroDefinition && clang_Cursor_isMacroFunctionLike(cursor) &&
            cursor_file(reader, cursor))
            read_wrapper_macro(reader, cursor);
    }
}

#include "harness/reader/type_description.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/reader/clang_cursors.h"
#include "harness/reader/source_tokens.h"

#define MOST_FIELDS 64

static bool is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray ||
           type.kind == CXType_VariableArray;
}

static bool is_indirect(CXType type)
{
    return type.kind == CXType_Pointer || type.kind == CXType_LValueReference || type.kind == CXType_RValueReference ||
           is_array(type);
}

static CXType without_one_name(CXType type)
{
    if (type.kind == CXType_Elaborated)
        return clang_Type_getNamedType(type);
    return type.kind == CXType_Typedef ? clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(type))
                                       : clang_getCanonicalType(type);
}

/* What a pointer, reference or array holds, keeping its name where it can. */
static CXType content_of(CXType type)
{
    while (!is_indirect(type))
        type = without_one_name(type);
    return is_array(type) ? clang_getArrayElementType(type) : clang_getPointeeType(type);
}

/* As a harness can write it at file scope, without an outer const. */
static const char *spelling_of(Reader *reader, CXType type)
{
    CXType named = type;
    while (is_indirect(named))
        named = content_of(named);
    CXCursor declaration = clang_getTypeDeclaration(named);
    bool is_global = named.kind == CXType_Typedef && !strstr(cursor_qualified_name(reader, declaration), "::");
    type = reader->cxx && !is_global ? clang_getCanonicalType(type) : type;
    const char *written = take_string(reader, clang_getTypeSpelling(type));
    const char *pattern = is_indirect(type) ? "(?<=\\*)\\s*(const|restrict|__restrict|\\s)+$" : "^const ";
    g_autofree char *plain = g_regex_replace_literal(text_regex(pattern), written, -1, 0, "", 0, NULL);
    return g_string_chunk_insert_const(reader->texts, g_str_equal(plain, "_Bool") ? "bool" : plain);
}

static void describe_enum(Reader *reader, CXType type, const char *key)
{
    json_object *enums = json_map(reader->api, "enums");
    if (json_member(enums, key))
        return;
    json_object *names = json_list(enums, key);
    g_autoptr(GArray) children = cursor_children(clang_getTypeDeclaration(type));
    for (guint i = 0; i < children->len; i++)
        if (g_array_index(children, CXCursor, i).kind == CXCursor_EnumConstantDecl)
            json_append_text(names, cursor_qualified_name(reader, g_array_index(children, CXCursor, i)));
}

static void describe_member(Reader *reader, CXCursor member, json_object *record)
{
    bool is_public = clang_getCXXAccessSpecifier(member) <= CX_CXXPublic;
    if (member.kind == CXCursor_FieldDecl && is_public && json_count(json_list(record, "fields")) < MOST_FIELDS) {
        json_object *field = json_append_map(json_list(record, "fields"));
        json_set_text(field, "name", cursor_name(reader, member));
        json_object_object_add(field, "type", describe_type(reader, clang_getCursorType(member)));
    } else if (member.kind == CXCursor_CXXBaseSpecifier && is_public) {
        g_autoptr(json_object) base = describe_type(reader, clang_getCursorType(member));
        if (json_text(base, "key"))
            json_append_text(json_list(record, "bases"), json_text(base, "key"));
    } else if (member.kind == CXCursor_Destructor && !is_public) {
        json_set_flag(record, "undeletable", true);
    }
    if (member.kind == CXCursor_CXXMethod || member.kind == CXCursor_Constructor || member.kind == CXCursor_Destructor)
        json_set_flag(record, "class", true);
}

static void describe_record(Reader *reader, CXType type, const char *key)
{
    json_object *records = json_map(reader->api, "records");
    if (json_member(records, key))
        return;
    json_object *record = json_map(records, key);
    CXCursor declaration = clang_getTypeDeclaration(type), definition = clang_getCursorDefinition(declaration);
    bool complete = !clang_Cursor_isNull(definition);
    json_set_flag(record, "complete", complete);
    json_set_flag(record, "foreign", !cursor_file(reader, declaration));
    json_set_flag(record, "union", declaration.kind == CXCursor_UnionDecl);
    if (!complete || json_flag(record, "foreign"))
        return;
    json_set_flag(record, "class", reader->cxx && !clang_isPODType(type));
    g_autoptr(GArray) members = cursor_children(definition);
    for (guint i = 0; i < members->len; i++)
        describe_member(reader, g_array_index(members, CXCursor, i), record);
}

static const char *base_of_record(const char *key)
{
    static const char *const known[][2] = {
        {"^(struct )?_IO_FILE$", "file"},
        {"^std::(\\w+::)?(basic_string(_view)?<char\\b|string$|vector<(unsigned )?char\\b)", "container"},
        {"^std::(\\w+::)?(basic_)?istream(<char\\b|$)", "istream"},
        {"^std::(\\w+::)?(basic_)?ostream(<char\\b|$)", "ostream"},
        {"\\(unnamed|\\(anonymous|__va_list", "other"}};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (text_matches(key, known[i][0]))
            return known[i][1];
    return "record";
}

static const char *base_of(CXType type, const char *key)
{
    switch (type.kind) {
    case CXType_Void:
        return "void";
    case CXType_Bool:
        return "bool";
    case CXType_Char_S:
    case CXType_Char_U:
        return "char";
    case CXType_SChar:
    case CXType_UChar:
        return "byte";
    case CXType_Float:
    case CXType_Double:
    case CXType_LongDouble:
        return "real";
    case CXType_Enum:
        return strchr(key, '(') ? "other" : "enum";
    case CXType_Record:
        return base_of_record(key);
    case CXType_FunctionProto:
        return "function";
    default:
        return type.kind > CXType_Bool && type.kind <= CXType_LongLong ? "integer" : "other";
    }
}

void describe_signature(Reader *reader, CXType function, CXCursor declaration, json_object *into)
{
    json_object_object_add(into, "result", describe_type(reader, clang_getResultType(function)));
    json_set_flag(into, "variadic", function.kind != CXType_FunctionNoProto && clang_isFunctionTypeVariadic(function));
    json_object *params = json_list(into, "params");
    for (int i = 0; i < clang_getNumArgTypes(function); i++) {
        json_object *param = json_append_map(params);
        CXCursor cursor = clang_Cursor_getArgument(declaration, i);
        bool declared = cursor.kind == CXCursor_ParmDecl;
        json_set_text(param, "name", declared ? cursor_name(reader, cursor) : "");
        json_object_object_add(
            param, "type",
            describe_type(reader, declared ? clang_getCursorType(cursor) : clang_getArgType(function, i)));
        if (declared && reader->cxx) {
            g_autoptr(GPtrArray) tokens =
                tokens_of(reader, clang_Cursor_getTranslationUnit(cursor), clang_getCursorExtent(cursor));
            json_set_flag(param, "optional", g_ptr_array_find_with_equal_func(tokens, "=", g_str_equal, NULL));
        }
    }
}

json_object *describe_type(Reader *reader, CXType type)
{
    json_object *description = json_object_new_object();
    CXType canonical = clang_getCanonicalType(type), inner = canonical;
    json_set_text(description, "spelling", spelling_of(reader, type));
    json_set_flag(description, "reference", canonical.kind == CXType_LValueReference);
    json_set_integer(description, "length", canonical.kind == CXType_ConstantArray ? clang_getArraySize(canonical) : 0);
    json_set_flag(description, "array", is_array(canonical));
    if (is_indirect(canonical))
        json_set_text(description, "content", spelling_of(reader, content_of(type)));
    int depth = 0;
    bool constant = false;
    for (; is_indirect(inner); depth++) {
        constant = is_array(inner) && clang_isConstQualifiedType(inner);
        inner = content_of(inner);
        constant |= clang_isConstQualifiedType(inner);
    }
    const char *key = spelling_of(reader, inner), *base = base_of(inner, key);
    if (canonical.kind == CXType_RValueReference)
        base = "other";
    json_set_text(description, "base", base);
    json_set_integer(description, "depth", depth);
    json_set_flag(description, "const", constant);
    json_set_flag(description, "signed", inner.kind >= CXType_Char_S && inner.kind <= CXType_LongLong);
    if (g_str_equal(base, "integer"))
        json_set_integer(description, "size", clang_Type_getSizeOf(inner));
    if (g_str_equal(base, "function"))
        describe_signature(reader, inner, clang_getNullCursor(), json_map(description, "signature"));
    else if (g_str_equal(base, "enum"))
        describe_enum(reader, inner, key);
    else if (g_str_equal(base, "record"))
        describe_record(reader, inner, key);
    if (inner.kind == CXType_Enum || inner.kind == CXType_Record)
        json_set_text(description, "key", key);
    return description;
}

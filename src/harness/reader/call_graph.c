#include "harness/reader/call_graph.h"

#include "common/base/text.h"
#include "harness/reader/clang_cursors.h"
#include "harness/reader/contract_evidence.h"

typedef struct {
    Reader *reader;
    Node *node;
    CXCursor callee; /* of the call being walked, until its name has been passed */
} Walk;

static bool is_function(CXCursor cursor)
{
    return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
           cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_Destructor ||
           cursor.kind == CXCursor_ConversionFunction || cursor.kind == CXCursor_FunctionTemplate;
}

static Node *node_of(Reader *reader, const char *usr)
{
    Node *node = g_hash_table_lookup(reader->nodes, usr);
    if (!node) {
        node = g_new(Node, 1);
        *node = (Node){.usr = usr,
                       .index = (int)reader->node_list->len,
                       .callees = g_hash_table_new(NULL, NULL),
                       .addresses = g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(reader->nodes, (char *)usr, node);
        g_ptr_array_add(reader->node_list, node);
    }
    return node;
}

static Node *node_of_type(Reader *reader, CXType type)
{
    type = clang_getCanonicalType(type);
    type = type.kind == CXType_Pointer ? clang_getPointeeType(type) : type;
    return node_of(reader, take_string(reader, clang_getTypeSpelling(type)));
}

static void note_pointer_call(Walk *walk, CXCursor call)
{
    g_autoptr(GArray) children = cursor_children(call);
    walk->node->frees = true; /* it may lead out of the library */
    if (children->len == 0)
        return;
    Node *type = node_of_type(walk->reader, clang_getCursorType(g_array_index(children, CXCursor, 0)));
    type->is_called_type = true;
    g_hash_table_add(walk->node->callees, (char *)type->usr);
}

static void note_address(Walk *walk, CXCursor function)
{
    Node *type = node_of_type(walk->reader, clang_getCursorType(function));
    char *usr = (char *)cursor_usr(walk->reader, function);
    g_hash_table_add(type->callees, usr);
    g_hash_table_insert(walk->node->addresses, usr, type);
}

static void note_reference(Walk *walk, CXCursor target)
{
    CXCursor pattern = clang_getSpecializedCursorTemplate(target);
    target = clang_Cursor_isNull(pattern) ? target : pattern;
    bool is_table = target.kind == CXCursor_VarDecl && clang_Cursor_hasVarDeclGlobalStorage(target);
    if (!is_function(target) && !is_table)
        return;
    if (cursor_file(walk->reader, target)) {
        g_hash_table_add(walk->node->callees, (char *)cursor_usr(walk->reader, target));
    } else {
        const char *name = cursor_name(walk->reader, target);
        walk->node->frees |= text_matches(name, "free|realloc|munmap|^(clear|erase|reset|resize|push_back|pop_back)$");
        walk->node->opens |= text_matches(name, "^(f|gz)?open(at|64)?$|fstream");
    }
}

static void note_name(Walk *walk, CXCursor target)
{
    if (target.kind == CXCursor_FunctionDecl && !clang_equalCursors(target, walk->callee) &&
        cursor_file(walk->reader, target))
        note_address(walk, target);
    else
        note_reference(walk, target);
    walk->callee = clang_getNullCursor();
}

static enum CXChildVisitResult walk_body(CXCursor cursor, G_GNUC_UNUSED CXCursor parent, CXClientData data)
{
    Walk *walk = data;
    switch (cursor.kind) {
    case CXCursor_IfStmt:
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_CaseStmt:
    case CXCursor_ConditionalOperator:
    case CXCursor_CXXForRangeStmt:
        walk->node->branches += 2;
        break;
    case CXCursor_CXXDeleteExpr:
        walk->node->frees = true;
        break;
    case CXCursor_CallExpr:
        walk->callee = clang_getCursorReferenced(cursor);
        walk->node->frees |= walk->callee.kind == CXCursor_Destructor;
        if (is_function(walk->callee))
            note_reference(walk, walk->callee);
        else
            note_pointer_call(walk, cursor);
        break;
    case CXCursor_DeclRefExpr:
        note_name(walk, clang_getCursorReferenced(cursor));
        break;
    default:
        break;
    }
    return CXChildVisit_Recurse;
}

static void read_definition(Reader *reader, CXCursor cursor, const char *file)
{
    Node *node = node_of(reader, cursor_usr(reader, cursor));
    if (node->name)
        return;
    node->name = cursor_qualified_name(reader, cursor);
    node->short_name = cursor_name(reader, cursor);
    clang_visitChildren(cursor, walk_body, &(Walk){reader, node, clang_getNullCursor()});
    g_autoptr(GArray) children = cursor_children(cursor);
    if (!is_function(cursor) || children->len == 0)
        return;
    node->file = file;
    CXSourceRange extent = clang_getCursorExtent(cursor);
    clang_getExpansionLocation(clang_getRangeStart(extent), NULL, &node->first, NULL, NULL);
    clang_getExpansionLocation(clang_getRangeEnd(extent), NULL, &node->last, NULL, NULL);
    node->evidence = gather_evidence(reader, cursor, g_array_index(children, CXCursor, children->len - 1));
    CXCursor *overridden = NULL;
    unsigned count = 0;
    clang_getOverriddenCursors(cursor, &overridden, &count);
    for (unsigned i = 0; i < count; i++)
        g_hash_table_add(node_of(reader, cursor_usr(reader, overridden[i]))->callees, (char *)node->usr);
    clang_disposeOverriddenCursors(overridden);
}

static enum CXChildVisitResult find_definitions(CXCursor cursor, G_GNUC_UNUSED CXCursor parent, CXClientData reader)
{
    const char *file = clang_isDeclaration(cursor.kind) ? cursor_file(reader, cursor) : NULL;
    if (!file)
        return CXChildVisit_Continue;
    if (!is_function(cursor) && cursor.kind != CXCursor_VarDecl)
        return CXChildVisit_Recurse;
    if (clang_isCursorDefinition(cursor))
        read_definition(reader, cursor, file);
    return CXChildVisit_Continue;
}

void read_bodies(Reader *reader, CXTranslationUnit unit)
{
    clang_visitChildren(clang_getTranslationUnitCursor(unit), find_definitions, reader);
}

static int compare_indices(const void *first, const void *second)
{
    return json_object_get_int(*(json_object *const *)first) - json_object_get_int(*(json_object *const *)second);
}

static void call_unless_called_by_type(void *usr, void *type, void *node)
{
    if (!((Node *)type)->is_called_type)
        g_hash_table_add(((Node *)node)->callees, usr);
}

void write_graph(Reader *reader)
{
    each_of (Node, node, reader->node_list) {
        g_hash_table_foreach(node->addresses, call_unless_called_by_type, node);
        json_object *entry = json_append_map(json_list(reader->api, "nodes"));
        json_set_text(entry, "name", node->name ? node->name : "");
        json_set_text(entry, "file", node->file);
        json_set_integer(entry, "first", node->first);
        json_set_integer(entry, "last", node->last);
        json_set_integer(entry, "branches", node->branches);
        json_set_flag(entry, "frees", node->frees);
        json_set_flag(entry, "opens", node->opens);
        g_autoptr(GList) callees = g_hash_table_get_keys(node->callees);
        for (GList *usr = callees; usr; usr = usr->next) {
            const Node *callee = g_hash_table_lookup(reader->nodes, usr->data);
            if (callee)
                json_object_array_add(json_list(entry, "calls"), json_object_new_int(callee->index));
        }
        json_object_array_sort(json_list(entry, "calls"), compare_indices);
        json_object *function = g_hash_table_lookup(reader->by_usr, node->usr);
        if (function)
            json_set_integer(function, "node", node->index);
    }
}

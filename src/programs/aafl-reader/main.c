/* Reads a request on standard input, and writes the description to the file that it names. */
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "harness/reader/api_reader.h"
#include "harness/reader/call_examples.h"
#include "harness/reader/call_graph.h"
#include "harness/reader/clang_cursors.h"
#include "harness/reader/contract_evidence.h"
#include "harness/reader/declarations.h"
#include "harness/reader/header_set.h"

#define SOURCES_SECONDS 120
#define USAGE_SECONDS 5

static void read_sources(Reader *reader)
{
    double deadline = seconds_now() + SOURCES_SECONDS;
    json_each (source, json_member(reader->request, "sources")) {
        g_auto(GStrv) flags = json_texts(source, "flags");
        CXTranslationUnit unit = seconds_now() < deadline ? parse_unit(reader, json_text(source, "path"), NULL, flags,
                                                                       CXTranslationUnit_KeepGoing)
                                                          : NULL;
        if (unit)
            read_bodies(reader, unit);
        clang_disposeTranslationUnit(unit);
    }
}

static void write_sorted(Reader *reader, const char *key, GHashTable *set)
{
    g_autoptr(GList) texts = g_list_sort(g_hash_table_get_keys(set), (GCompareFunc)g_strcmp0);
    for (GList *text = texts; text; text = text->next)
        json_append_text(json_list(reader->api, key), text->data);
}

static bool describe(Reader *reader, GError **error)
{
    json_each (symbol, json_member(reader->request, "symbols"))
        g_hash_table_add(reader->symbols, (char *)json_object_get_string(symbol));
    CXTranslationUnit headers = read_headers(reader, error);
    if (!headers)
        return false;
    read_declarations(reader, headers);
    read_sources(reader);
    read_bodies(reader, headers);
    apply_evidence(reader);
    write_graph(reader);
    double deadline = seconds_now() + USAGE_SECONDS;
    json_each (path, json_member(reader->request, "users"))
        if (seconds_now() < deadline)
            read_usage(reader, json_object_get_string(path));
    write_sorted(reader, "words", reader->words);
    write_sorted(reader, "constants", reader->constants);
    return json_save(reader->api, json_text(reader->request, "output"), error);
}

int main(void)
{
    g_set_prgname("aafl-reader");
    g_autoptr(GError) error = NULL;
    static Reader reader;
    reader = (Reader){.index = clang_createIndex(0, 0),
                      .request = json_object_from_fd(STDIN_FILENO),
                      .api = json_object_new_object(),
                      .texts = g_string_chunk_new(1 << 16),
                      .node_list = g_ptr_array_new()};
    GHashTable **tables[] = {&reader.symbols, &reader.names, &reader.constants, &reader.by_usr,
                             &reader.by_name, &reader.nodes, &reader.words};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        *tables[i] = g_hash_table_new(g_str_hash, g_str_equal);
    reader.root = json_text(reader.request, "root");
    if (!reader.root)
        fail_usage(&error, "standard input holds no request; this program is for aafl's own use");
    return !error && describe(&reader, &error) ? 0 : log_exit(error);
}

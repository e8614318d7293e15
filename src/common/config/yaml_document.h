/* A YAML file read for its shape, with errors that name the file and line. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <yaml.h>

typedef struct {
    char *path;
    char *directory; /* absolute */
    char *text;
    yaml_document_t yaml;
    size_t bytes_read; /* by document_text(), which an alias leads to the same text again */
} Document;

Document *document_load(const char *path, GError **error);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

/* "FILE:LINE". */
char *document_origin(const Document *document, const yaml_node_t *node);
/* A usage error that starts with the node's origin. */
bool document_fail(const Document *document, const yaml_node_t *node, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Whether nothing, `~` or `null` was written. */
bool document_is_null(const yaml_node_t *node);
bool document_has_anchor(const Document *document, const yaml_node_t *node);

/* In these, `what` names the node in an error. */
const char *document_text(Document *document, const yaml_node_t *node, const char *what, GError **error);
/* A list of texts, or one text that is split as a shell would. */
char **document_words(Document *document, const yaml_node_t *node, const char *what, GError **error);

typedef bool (*MemberFunc)(Document *document, const yaml_node_t *key, const yaml_node_t *value, void *data,
                           GError **error);
/*
 * Calls `func` for each member of a mapping; null counts as an empty one. Keys are texts, and none repeats, whatever
 * its case and dashes. The mapping's own members take precedence over those that << merges, and the first of a list of
 * merges over the next.
 */
bool document_each(Document *document, const yaml_node_t *node, const char *what, MemberFunc func, void *data,
                   GError **error);
/* The same where keys that are spelt differently are different keys. */
bool document_each_exact(Document *document, const yaml_node_t *node, const char *what, MemberFunc func, void *data,
                         GError **error);
/* The key's place in `names`, where case and - for _ do not matter. Else -1, with the nearest name in the error. */
int document_key_index(const Document *document, const yaml_node_t *key, const char *const *names, GError **error);

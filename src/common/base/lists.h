/* Short forms for GLib's arrays of pointers. */
#pragma once

#include <glib.h>

/* Goes through a GPtrArray, which may be NULL and must hold no NULL. `item`_index counts from 0. */
#define each_of(Type, item, array)                                                                                     \
    for (const GPtrArray *item##_array = (array); item##_array; item##_array = NULL)                                   \
        for (guint item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                                    \
            for (Type * item; item##_index < item##_array->len && (item = item##_array->pdata[item##_index]);          \
                 item##_index++)

static inline gboolean list_has(const GPtrArray *list, const void *item)
{
    return list && g_ptr_array_find((GPtrArray *)list, item, NULL);
}

static inline void list_include(GPtrArray *list, const void *item)
{
    if (item && !list_has(list, item))
        g_ptr_array_add(list, (void *)item);
}

/* Orders a GArray of uint64_t. */
static inline int compare_uint64(gconstpointer a, gconstpointer b)
{
    guint64 x = *(const guint64 *)a, y = *(const guint64 *)b;
    return (x > y) - (x < y);
}

/* Adds each of the words to a GStrvBuilder. */
#define add_words(builder, ...) g_strv_builder_addv(builder, (const char *[]){__VA_ARGS__, NULL})
/* A vector of borrowed texts. */
#define WORDS(...) ((char **)(const char *[]){__VA_ARGS__, NULL})

#include <libexif/exif-data.h>
#include <stdint.h>
#include <stdlib.h>

static void format_entry(ExifEntry *entry, void *data)
{
    char text[256];
    exif_entry_get_value(entry, text, sizeof text);
}

static void format_content(ExifContent *content, void *data)
{
    exif_content_foreach_entry(content, format_entry, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ExifData *exif = exif_data_new_from_data(data, (unsigned)size);
    if (!exif)
        return 0;
    exif_data_foreach_content(exif, format_content, NULL);
    ExifMnoteData *note = exif_data_get_mnote_data(exif);
    char text[256];
    for (unsigned i = 0; note && i < exif_mnote_data_count(note); i++)
        exif_mnote_data_get_value(note, i, text, sizeof text);
    unsigned char *saved = NULL;
    unsigned saved_size = 0;
    exif_data_save_data(exif, &saved, &saved_size);
    free(saved);
    exif_data_unref(exif);
    return 0;
}

/* A screenful of characters, drawn without a terminal. Texts must be printable UTF-8. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum style {
    STYLE_PLAIN,
    STYLE_FAINT,
    STYLE_STRONG,
    STYLE_BAR,
    STYLE_COVERAGE,
    STYLE_GAIN,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLES
};

typedef struct {
    gunichar character; /* 0 in the right half of a wide one */
    enum style style;
} Cell;

typedef struct {
    int width, height;
    int x, y; /* of the pen */
    Cell cells[];
} Canvas;

/* Free it with g_free(). */
Canvas *canvas_new(int width, int height);
void canvas_move(Canvas *canvas, int x, int y);
/* At the pen, which moves on. A line that meets the edge ends in an ellipsis; one below the screen is dropped. */
void canvas_print(Canvas *canvas, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* From the pen up to a column. */
void canvas_fill(Canvas *canvas, enum style style, gunichar character, int end);

#include "report/tui/canvas.h"

#include "common/base/text.h"

#define ELLIPSIS 0x2026

Canvas *canvas_new(int width, int height)
{
    Canvas *canvas = g_malloc(sizeof *canvas + sizeof(Cell) * width * height);
    *canvas = (Canvas){width, height, 0, 0};
    for (int i = 0; i < width * height; i++)
        canvas->cells[i] = (Cell){' ', STYLE_PLAIN};
    return canvas;
}

void canvas_move(Canvas *canvas, int x, int y)
{
    canvas->x = x;
    canvas->y = y;
}

/* Overwriting half of a wide character blanks the other. */
static void set_cell(Canvas *canvas, int x, Cell cell)
{
    Cell *row = canvas->cells + canvas->y * canvas->width;
    if (!row[x].character && cell.character)
        row[x - 1].character = ' ';
    if (x + 1 < canvas->width && !row[x + 1].character)
        row[x + 1].character = ' ';
    row[x] = cell;
}

static void put(Canvas *canvas, enum style style, gunichar character)
{
    int x = canvas->x, width = character_width(character);
    canvas->x += width;
    if (width == 0 || canvas->y < 0 || canvas->y >= canvas->height || x < 0 || x > canvas->width || !canvas->width)
        return;
    if (x + width > canvas->width) {
        set_cell(canvas, canvas->width - 1, (Cell){ELLIPSIS, style});
        return;
    }
    set_cell(canvas, x, (Cell){character, style});
    if (width == 2)
        set_cell(canvas, x + 1, (Cell){0, style});
}

void canvas_print(Canvas *canvas, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (const char *next = text; *next; next = g_utf8_next_char(next))
        put(canvas, style, g_utf8_get_char(next));
}

void canvas_fill(Canvas *canvas, enum style style, gunichar character, int end)
{
    while (canvas->x < MIN(end, canvas->width))
        put(canvas, style, character);
}

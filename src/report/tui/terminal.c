#include "report/tui/terminal.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ESCAPE 27
#define ESCAPE_MILLISECONDS 25
#define CONTROL_L 12

struct Terminal {
    ScreenState *screen_state;
    LoopFunc on_quit;
    void *data;
    SCREEN *screen;
    sd_event_source *keys, *resizes;
    bool has_unicode;
    attr_t attributes[STYLES];
};

/* Without colour, what matters stands out all the same. */
static void choose_attributes(Terminal *terminal)
{
    static const struct {
        attr_t plain;
        short colour;
    } looks[STYLES] = {
        [STYLE_PLAIN] = {A_NORMAL, -1},
        [STYLE_FAINT] = {A_DIM, -1},
        [STYLE_STRONG] = {A_BOLD, -1},
        [STYLE_BAR] = {A_REVERSE | A_BOLD, -1},
        [STYLE_COVERAGE] = {A_NORMAL, COLOR_CYAN},
        [STYLE_GAIN] = {A_BOLD, COLOR_YELLOW},
        [STYLE_GOOD] = {A_NORMAL, COLOR_GREEN},
        [STYLE_WARNING] = {A_NORMAL, COLOR_YELLOW},
        [STYLE_BAD] = {A_BOLD, COLOR_RED},
    };
    const char *refusal = getenv("NO_COLOR");
    bool coloured = !(refusal && *refusal) && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (int style = 0; style < STYLES; style++) {
        terminal->attributes[style] = looks[style].plain;
        if (coloured && looks[style].colour >= 0 && init_pair((short)style, looks[style].colour, -1) == OK)
            terminal->attributes[style] |= COLOR_PAIR(style);
    }
}

static char nearest_ascii(gunichar character)
{
    static const char drawn[] = "─│└▲●·×…↑↓▁▂▃▄▅▆▇█", plain[] = "-|+^*-x~^v__..::##";
    const char *found = g_utf8_strchr(drawn, -1, character);
    return character < 0x80 ? (char)character : found ? plain[g_utf8_pointer_to_offset(drawn, found)] : '?';
}

void terminal_draw(Terminal *terminal)
{
    g_autofree Canvas *canvas = canvas_new(COLS, LINES);
    screen_draw(terminal->screen_state, canvas);
    erase();
    for (int i = 0; i < canvas->width * canvas->height; i++) {
        Cell cell = canvas->cells[i];
        char text[8] = {0};
        if (!terminal->has_unicode)
            text[0] = nearest_ascii(cell.character ? cell.character : '?');
        else if (cell.character)
            g_unichar_to_utf8(cell.character, text);
        attr_set(terminal->attributes[cell.style] & ~A_COLOR, (short)PAIR_NUMBER(terminal->attributes[cell.style]),
                 NULL);
        mvaddstr(i / canvas->width, i % canvas->width, text);
    }
    refresh();
}

static int scroll_by(int key)
{
    switch (key) {
    case KEY_UP:
    case 'k':
        return -1;
    case KEY_DOWN:
    case 'j':
        return 1;
    case KEY_PPAGE:
        return -LINES / 2;
    case KEY_NPAGE:
    case ' ':
        return LINES / 2;
    case KEY_HOME:
        return -SHRT_MAX;
    case KEY_END:
        return SHRT_MAX;
    default:
        return 0;
    }
}

static int on_keys(sd_event_source *source, G_GNUC_UNUSED int fd, uint32_t events, void *data)
{
    Terminal *terminal = data;
    ScreenState *screen_state = terminal->screen_state;
    if (events & (EPOLLHUP | EPOLLERR))
        return sd_event_source_set_enabled(source, SD_EVENT_OFF);
    for (int key; (key = getch()) != ERR;) {
        if (key == 'q' || key == 'Q')
            terminal->on_quit(terminal->data);
        else if (key == '\t' || key == KEY_RIGHT || (scroll_by(key) > 0 && !*screen_state->focus))
            screen_cycle_focus(screen_state, 1);
        else if (key == KEY_BTAB || key == KEY_LEFT)
            screen_cycle_focus(screen_state, -1);
        else if (key == ESCAPE)
            *screen_state->focus = '\0';
        else if (key == CONTROL_L)
            clearok(stdscr, true);
        else
            screen_state->scroll += scroll_by(key);
        terminal_draw(terminal);
    }
    return 0;
}

static int on_resize(G_GNUC_UNUSED sd_event_source *source, G_GNUC_UNUSED const struct signalfd_siginfo *info,
                     void *data)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
        resizeterm(size.ws_row, size.ws_col);
    clearok(stdscr, true);
    terminal_draw(data);
    return 0;
}

Terminal *terminal_open(sd_event *loop, ScreenState *screen_state, LoopFunc on_quit, void *data)
{
    if (!isatty(STDOUT_FILENO))
        return NULL;
    setlocale(LC_CTYPE, "");
    /* LINES and COLUMNS in the environment would outlast a resize. */
    use_tioctl(true);
    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (screen && !tigetstr("cup")) {
        endwin();
        delscreen(screen);
        return NULL;
    }
    if (!screen)
        return NULL;
    Terminal *terminal = g_new(Terminal, 1);
    *terminal =
        (Terminal){screen_state, on_quit, data, screen, .has_unicode = g_str_equal(nl_langinfo(CODESET), "UTF-8")};
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_MILLISECONDS);
    choose_attributes(terminal);
    sigset_t resize;
    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    sigprocmask(SIG_BLOCK, &resize, NULL);
    sd_event_add_signal(loop, &terminal->resizes, SIGWINCH, on_resize, terminal);
    if (isatty(STDIN_FILENO))
        sd_event_add_io(loop, &terminal->keys, STDIN_FILENO, EPOLLIN, on_keys, terminal);
    return terminal;
}

void terminal_close(Terminal *terminal)
{
    if (!terminal)
        return;
    sd_event_source_disable_unref(terminal->keys);
    sd_event_source_disable_unref(terminal->resizes);
    endwin();
    delscreen(terminal->screen);
    g_free(terminal);
}

#include <stdio.h>
#include <string.h>

#include "../reel.h"

static int prepare(reel *film)
{
    if (reel_thread(film) != REEL_OK)
        return 0;
    if (reel_wind(film) != REEL_OK)
        return 0;
    return 1;
}

int main(int argc, char **argv)
{
    const char *text = argc > 1 ? argv[1] : "R ab;CD\x01\xff\xfe";
    reel *film = reel_open((const unsigned char *)text, strlen(text));
    if (!film)
        return 1;
    if (prepare(film))
        while (reel_project(film) == REEL_OK)
            putchar('.');
    printf("%d\n", reel_frames(film));
    reel_close(film);
    return 0;
}

/* A switch whose value is checked in one width and used in another, and behind its jump table that of another. */
#include <stdio.h>

static volatile int sink;

#define CASE(n)                                                                                                        \
    case n:                                                                                                            \
        printf("%d %d\n", n, sink *(n));                                                                               \
        sink += (n);                                                                                                   \
        break;

__attribute__((noinline)) void dispatch(const unsigned char *code)
{
    int wide = *code;
    switch (wide) {
        CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(9) CASE(14) CASE(19)
    }
    sink = wide;
}

__attribute__((noinline)) void unused_dispatch(const unsigned char *code)
{
    switch (*code) {
        CASE(31) CASE(32) CASE(33) CASE(34) CASE(35) CASE(36) CASE(37) CASE(38)
    }
}

int main(void)
{
    unsigned char code;
    if (fread(&code, 1, 1, stdin) == 1)
        dispatch(&code);
    return 0;
}

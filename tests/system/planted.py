"""Inputs for programs/planted_bugs.c."""

import struct
import zlib

FILLER = b"z." * 3


def plain(steps):
    return b"P" + steps


def checked(steps):
    record = b"C" + struct.pack("<H", len(steps)) + steps
    return record + struct.pack("<I", zlib.crc32(record))


# By the kind that an ASan build reports: the function, how to wrap a step, and the step.
BUGS = {
    "heap-buffer-overflow": ("put", plain, b"a\x14"),
    "heap-use-after-free": ("open_step", plain, b"b\xff"),
    "null dereference": ("open_step", plain, b"c\xff"),
    "FPE": ("open_step", plain, b"d\x00"),
    "hang": ("spin", plain, b"eh"),
    "stack-buffer-overflow": ("checked_step", checked, b"f\x10"),
    "double-free": ("release", checked, b"g\xff"),
    "global-buffer-overflow": ("checked_step", checked, b"h\x40"),
    "failed assertion": ("checked_step", checked, b"i\xff"),
    "stack-overflow": ("descend", checked, b"j\xff"),
}


def showing(kind, filler=FILLER):
    _, wrap, step = BUGS[kind]
    return wrap(filler + step + filler)


def shortest_size(kind):
    return len(showing(kind, b""))

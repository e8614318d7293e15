"""The program that is made of guard_parser.c and guard_check.c."""

import subprocess

from support import PROGRAMS

SEED = b"0123456789" * 3 + b"012345"
EVERYTHING = {"valid", "zeros", "ones", "letter"}


def build_guarded(compile_c, *flags, **options):
    return compile_c("guard_parser.c", PROGRAMS / "guard_check.c", "-O1", "-g", *flags, **options)


def printed_for(program, *inputs):
    runs = [subprocess.run([program], input=data, capture_output=True, timeout=60) for data in inputs]
    return {line for run in runs for line in run.stdout.decode().split()}


def crc(data, total=0x1234567):
    for byte in data:
        total ^= byte
        for _ in range(8):
            total = total >> 1 ^ (0xA833982B if total & 1 else 0)
    return total


def mix(data, total=0x1234567):
    for byte in data:
        total = ((total << 7 | total >> 25) * 0x2C1B3C6D + byte) % 2**32
    return total

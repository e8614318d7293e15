"""samples.py KIND writes a sample to standard output: `text`, that text as `xz` or `gz` with wrong CRCs, or `large`."""

import gzip
import lzma
import random
import struct
import sys

TEXT = b"".join(b"Line %d of a file whose checksums were overwritten.\n" % number for number in range(12))


def overwritten(data, fields):
    data = bytearray(data)
    for start, size in fields:
        data[start : start + size] = b"\xaa" * size
    return bytes(data)


def damaged_xz():
    """The CRCs of the stream header, block header, data, index and stream footer."""
    data = lzma.compress(TEXT, check=lzma.CHECK_CRC64, preset=0)
    block_data = 12 + 4 * (data[12] + 1)
    footer = len(data) - 12
    index = footer - 4 * (struct.unpack_from("<I", data, footer + 4)[0] + 1)
    return overwritten(data, [(8, 4), (block_data - 4, 4), (index - 8, 8), (footer - 4, 4), (footer, 4)])


def damaged_gz():
    data = gzip.compress(TEXT, mtime=0)
    return overwritten(data, [(len(data) - 8, 4)])


def large():
    return random.Random(1).randbytes(1 << 20)


SAMPLES = {"text": lambda: TEXT, "xz": damaged_xz, "gz": damaged_gz, "large": large}

if __name__ == "__main__":
    sys.stdout.buffer.write(SAMPLES[sys.argv[1]]())

"""Libraries from before clang 16, CMake 4 and C23 build with today's tools."""

import subprocess

import pytest
from arenas import Run, by_name, kept, step, write_arena, write_files

HEADER = """#include <stddef.h>
extern relic_version();
int relic_count(const char *text, size_t size);
static inline long relic_address(const char *text) { return text; }
"""
SOURCE = """#include "relic.h"
#ifndef HAVE_OLD_PROBE
#error the probe failed
#endif
#ifdef HAVE_STRICT_PROBE
#error the probe that asked for errors got none
#endif
static calls;
relic_version() { return abs(-1); }
static is_mark(c, bool) char c; { return c == bool; }
static int twice(char *text) { return *text ? 2 : 1; }
int relic_count(const char *text, size_t size)
{
    int (*weigh)(const int *) = twice;
    char *none = calls;
    int count = 0, one = 1;
    for (size_t i = 0; i < size; i++)
        if (is_mark(text[i], '!') || is_mark(text[i], '?'))
            count += i % 2 && !none ? weigh(&one) : 1;
    return count;
}
"""
OLD_PROBE, STRICT_PROBE = "main() { exit(0); }", "int main(void) { char *p = 1; return !p; }"
INNER = """cmake_minimum_required(VERSION 2.6)
cmake_policy(SET CMP0042 OLD)
project(relic C)
include(CheckCSourceCompiles)
check_c_source_compiles("%s" HAVE_OLD_PROBE)
set(CMAKE_REQUIRED_FLAGS -Werror)
check_c_source_compiles("%s" HAVE_STRICT_PROBE)
foreach(name HAVE_OLD_PROBE HAVE_STRICT_PROBE)
  if(${name})
    add_definitions(-D${name})
  endif()
endforeach()
add_library(relic relic.c)
""" % (OLD_PROBE, STRICT_PROBE)
LOCATION = """GET_TARGET_PROPERTY(archive relic LOCATION)
ADD_CUSTOM_COMMAND(TARGET relic POST_BUILD COMMAND test -f ${archive})
"""
CONFIGURE = """AC_INIT([relic], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_PROG_RANLIB
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[%s]])], [AC_DEFINE([HAVE_OLD_PROBE])])
CFLAGS="$CFLAGS -Werror=int-conversion"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[%s]])], [AC_DEFINE([HAVE_STRICT_PROBE])])
CFLAGS="$CFLAGS -fforce-mem -fcse-follow-jumps"
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
""" % (OLD_PROBE, STRICT_PROBE)
SYSTEMS = {
    "autotools": {"configure.ac": CONFIGURE, "Makefile.am": "lib_LIBRARIES = librelic.a\nlibrelic_a_SOURCES = relic.c\n"},
    "make": {"old/CMakeLists.txt": INNER.replace("relic.c", "../relic.c"),
             "Makefile": "all:\n\tcmake -S old -B made && $(MAKE) -C made\n"},
}


def relic(workdir, files):
    write_files(workdir / "relic", {"relic.h": HEADER, "relic.c": SOURCE, **files})


@pytest.mark.parametrize("system", SYSTEMS)
def test_old_c_and_its_probes(aafl, workdir, system):
    relic(workdir, SYSTEMS[system])
    write_arena(workdir, source="relic")
    build = step(aafl, "build")
    assert (build["system"], build["includes"], build["public_functions"]) == (system, ["relic.h"], 3)


def test_old_cxx(aafl, workdir):
    code = """#include "relic.h"
int sign(int n) throw(int) { register int copy = n; char small[] = {copy}; return *small < 0 ? -1 : 1; }
"""
    write_files(workdir / "relic", {"relic.h": "int sign(int n) throw(int);\n", "relic.cc": code})
    write_arena(workdir, source="relic")
    build = step(aafl, "build")
    assert (build["public_functions"], build["branches"]) == (1, 2)


def test_old_library_from_its_source_to_a_bundle(aafl, workdir):
    own = '#include "relic.h"\nLLVMFuzzerTestOneInput(char *data, size_t size) { relic_count(data, size); return abs(0); }\n'
    relic(workdir, {"CMakeLists.txt": INNER + LOCATION, "fuzz/own_fuzzer.c": own})
    write_arena(workdir, source="relic", strategies=["recently-changed"], functions=["relic_count"])
    report = Run(aafl).until("admitted relic_count_fuzzer", "admitted own_fuzzer").stop()
    assert report["system"] == "cmake" and "relic_count_fuzzer" in by_name(kept(report))

    def build_bundle():
        return subprocess.run([workdir / "out/bundle/build.sh"], cwd=workdir / "tmp", env=aafl.env, capture_output=True,
                              text=True)

    built = build_bundle()
    assert built.returncode == 0, built.stderr
    subprocess.run([workdir / "tmp/out/relic_count_fuzzer", "-runs=100"], cwd=workdir / "tmp", check=True)
    with open(workdir / "out/bundle/harnesses/relic_count_fuzzer.c", "a") as source:
        source.write("static untyped;\n")
    assert "error: type specifier missing" in build_bundle().stderr

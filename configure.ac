AC_PREREQ([2.69])
AC_INIT([aafl], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([src/common/base/error.c])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK
AC_REQUIRE_AUX_FILE([tap-driver.sh])

PKG_CHECK_MODULES([CORE], [glib-2.0 >= 2.72 json-c])
AC_DEFINE([GLIB_VERSION_MIN_REQUIRED], [GLIB_VERSION_2_72], [What a later GLib deprecates is still needed for this one.])
PKG_CHECK_MODULES([DAEMON], [libpq libsystemd yaml-0.1])
PKG_CHECK_MODULES([CURL], [libcurl >= 7.85])
PKG_CHECK_MODULES([CURSES], [ncursesw])
PKG_CHECK_MODULES([ENGINE], [z3 libdw libelf capstone])

AC_CHECK_LIB([iberty], [cplus_demangle], [:],
  [AC_MSG_ERROR([libiberty was not found: install libiberty-dev (Debian) or binutils-devel (Fedora)])])

# Valgrind's own pkg-config flags are for its tools; only libVEX is wanted.
PKG_CHECK_VAR([VEX_INCLUDEDIR], [valgrind], [includedir], [],
  [AC_MSG_ERROR([libVEX was not found: install valgrind (Debian) or valgrind-tools-devel (Fedora)])])
PKG_CHECK_VAR([VEX_LIBDIR], [valgrind], [libdir])
PKG_CHECK_VAR([VEX_PLATFORM], [valgrind], [platform])
AC_SUBST([VEX_CFLAGS], ["-isystem $VEX_INCLUDEDIR"])
AC_SUBST([VEX_LIBS], ["-L$VEX_LIBDIR/valgrind -lvexmultiarch-$VEX_PLATFORM -lvex-$VEX_PLATFORM"])
# Operations that only older releases of libVEX have, or only newer ones.
AC_CHECK_DECLS([Iop_Clz32, Iop_RoundF32toIntE], [], [], [[#include "$VEX_INCLUDEDIR/libvex_ir.h"]])

# libclang has no pkg-config file.
AC_ARG_VAR([LLVM_CONFIG], [the llvm-config whose libclang to use])
AC_PATH_PROG([LLVM_CONFIG], [llvm-config])
AS_IF([test -n "$LLVM_CONFIG" && test -f "$("$LLVM_CONFIG" --includedir)/clang-c/Index.h"], [],
  [AC_MSG_ERROR([libclang was not found: install llvm and libclang-dev (Debian) or llvm-devel and clang-devel (Fedora)])])
AC_SUBST([CLANG_CFLAGS], ["-idirafter $("$LLVM_CONFIG" --includedir)"])
AC_SUBST([CLANG_LIBS], ["-L$("$LLVM_CONFIG" --libdir) -lclang"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

# Only the system tests need it. The first python3 in PATH may be one without the distribution's packages.
AC_ARG_VAR([PYTHON], [a Python that has pytest, for make check-system])
AC_CACHE_CHECK([for a Python with pytest], [ac_cv_path_PYTHON],
  [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
    [AS_IF(["$ac_path_PYTHON" -c 'import pytest' 2>/dev/null], [ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:])],
    [ac_cv_path_PYTHON=/usr/bin/python3], [/usr/bin:$PATH])])
AC_SUBST([PYTHON], [$ac_cv_path_PYTHON])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

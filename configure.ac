AC_PREREQ([2.69])
AC_INIT([aafl], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([src/base/error.c])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([CORE], [glib-2.0 >= 2.68 json-c])
PKG_CHECK_MODULES([DAEMON], [libpq libsystemd yaml-0.1])
PKG_CHECK_MODULES([ENGINE], [z3 libdw libelf capstone])

# Valgrind's own pkg-config flags are for its tools; only libVEX is wanted.
PKG_CHECK_VAR([VEX_INCLUDEDIR], [valgrind], [includedir], [],
  [AC_MSG_ERROR([libVEX was not found: install valgrind (Debian) or valgrind-tools-devel (Fedora)])])
PKG_CHECK_VAR([VEX_LIBDIR], [valgrind], [libdir])
PKG_CHECK_VAR([VEX_PLATFORM], [valgrind], [platform])
AC_SUBST([VEX_CFLAGS], ["-isystem $VEX_INCLUDEDIR"])
AC_SUBST([VEX_LIBS], ["-L$VEX_LIBDIR/valgrind -lvex-$VEX_PLATFORM"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

pkglibexec_PROGRAMS += aafl-dbkeeper
aafl_dbkeeper_SOURCES = \
	src/dbkeeper/account.c src/dbkeeper/account.h \
	src/dbkeeper/folders.c src/dbkeeper/folders.h \
	src/dbkeeper/main.c \
	src/dbkeeper/server.c src/dbkeeper/server.h \
	src/dbkeeper/upgrade.c src/dbkeeper/upgrade.h

# PostgreSQL loads it, so it links nothing but libc.
pkglibexec_PROGRAMS += aafl-passwd.so
aafl_passwd_so_SOURCES = src/dbkeeper/passwd.c
aafl_passwd_so_CFLAGS = $(AM_CFLAGS) -fPIC
aafl_passwd_so_LDFLAGS = -shared
aafl_passwd_so_LDADD =

pkglibexec_PROGRAMS += aafl-dbkeeper
aafl_dbkeeper_SOURCES = \
	src/dbkeeper/account.c src/dbkeeper/account.h \
	src/dbkeeper/main.c \
	src/dbkeeper/server.c src/dbkeeper/server.h \
	src/dbkeeper/upgrade.c src/dbkeeper/upgrade.h

pkglibexec_PROGRAMS += aafl-dbkeeper
aafl_dbkeeper_SOURCES = \
	src/dbkeeper/account.c src/dbkeeper/account.h \
	src/dbkeeper/main.c \
	src/dbkeeper/programs.c src/dbkeeper/programs.h
aafl_dbkeeper_SOURCES += src/dbkeeper/server.c src/dbkeeper/server.h src/dbkeeper/upgrade.c src/dbkeeper/upgrade.h

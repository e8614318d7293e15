pkglibexec_PROGRAMS += aafl-dbkeeper
aafl_dbkeeper_SOURCES = \
	src/dbkeeper/account.c src/dbkeeper/account.h \
	src/dbkeeper/main.c \
	src/dbkeeper/programs.c src/dbkeeper/programs.h

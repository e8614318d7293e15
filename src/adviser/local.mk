pkglibexec_PROGRAMS += aafl-adviser
aafl_adviser_SOURCES = src/adviser/main.c src/adviser/check.c src/adviser/check.h
aafl_adviser_LDADD = $(LDADD) $(CURL_LIBS)

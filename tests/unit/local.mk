# Each is built from the .c file of its name and linked with $(LDADD), unless it sets its own _SOURCES or _LDADD.

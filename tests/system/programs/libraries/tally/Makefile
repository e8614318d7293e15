ifdef DOZENS
CPPFLAGS += -DTALLY_DOZENS
endif

libtally.a: tally.o
	$(AR) rcs $@ $^

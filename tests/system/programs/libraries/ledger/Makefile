CC = gcc
CFLAGS = -O2

libledger.a: ledger.o
	$(AR) rc $@ $^

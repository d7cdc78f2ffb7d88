PYTHON ?= python
CFLAGS ?= -O2 -Wall -Wextra -pedantic

main: main.c
	$(CC) -std=c11 $(CFLAGS) $< -o $@ $(shell $(PYTHON) -m lapackwrap --cflags --libs)

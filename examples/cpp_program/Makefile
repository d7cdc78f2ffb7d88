PYTHON ?= python
CXXFLAGS ?= -O2 -Wall -Wextra -pedantic

main: main.cpp
	$(CXX) -std=c++17 $(CXXFLAGS) $< -o $@ $(shell $(PYTHON) -m lapackwrap --cflags --libs)

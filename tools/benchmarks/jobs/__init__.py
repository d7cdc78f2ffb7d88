"""Suites that time whole programs, and what a call costs in them."""

"""Suites that time us beside compiled code."""

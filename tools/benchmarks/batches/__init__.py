"""Suites that time one routine beside the array libraries."""

"""The engine over OpenBLAS, and the whole library under load and faults."""

"""Batched dense linear algebra on the CPU and on CUDA devices."""

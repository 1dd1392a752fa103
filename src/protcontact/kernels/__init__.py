"""Compiled numerical kernels on plain, already checked arrays."""

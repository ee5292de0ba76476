"""Numba functions on plain arrays. They validate nothing."""

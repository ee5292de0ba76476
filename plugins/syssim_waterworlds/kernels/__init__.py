"""Numba functions on plain arrays. Masses are in Earth masses, radii in Earth radii and periods in days."""

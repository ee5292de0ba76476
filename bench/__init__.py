"""Benchmarks. Run ``python -m bench --help`` from the project's root."""

"""Benchmarks. Their figures and methods are in docs/benchmarks.md."""

"""Benchmarks: run a suite, score it, and report it."""

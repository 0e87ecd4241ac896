"""Benchmarks, users' tables and pictures."""

"""Detectors to measure the others against."""

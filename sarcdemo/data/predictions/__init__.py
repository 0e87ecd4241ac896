"""Reads a file of predictions that were made elsewhere, and joins it to a test set."""

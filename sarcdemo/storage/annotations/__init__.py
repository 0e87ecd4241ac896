"""The annotation log, and the tables derived from it."""

"""Chooses the columns that a post and its label are read from, and asks where there is more than one answer."""

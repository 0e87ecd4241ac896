"""Recipes, and the training that turns one into a checkpoint."""

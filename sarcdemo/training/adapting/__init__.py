"""Adapts a checkpoint to posts that were sampled at random and reviewed, and judges the result."""

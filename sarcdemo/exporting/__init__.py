"""Turns a checkpoint into a model that transformers opens without sarcdemo, and uploads it."""

"""Prompted LLMs: one prompting layer over local models and two API protocols."""

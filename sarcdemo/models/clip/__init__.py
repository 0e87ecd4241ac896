"""CLIP cue learning."""

"""Compare, benchmark and correct sarcasm detectors."""

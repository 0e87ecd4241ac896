"""Compare, benchmark and correct sarcasm detectors. These names are the whole public Python surface."""

from sarcdemo.api import evaluate, load, load_dataset, load_picture
from sarcdemo.core import Post, Prediction
from sarcdemo.errors import InputError, SarcdemoError

__all__ = ["InputError", "Post", "Prediction", "SarcdemoError", "evaluate", "load", "load_dataset", "load_picture"]

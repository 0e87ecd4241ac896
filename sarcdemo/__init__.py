"""Compare, benchmark and correct sarcasm detectors. These names are the whole public Python surface."""

from sarcdemo.api import evaluate, load, load_dataset, load_picture
from sarcdemo.core import Detector, Post, Prediction
from sarcdemo.errors import InputError, SarcdemoError

__all__ = [
    "Detector",
    "InputError",
    "Post",
    "Prediction",
    "SarcdemoError",
    "evaluate",
    "load",
    "load_dataset",
    "load_picture",
]

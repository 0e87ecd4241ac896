"""Users' own detectors: a function or a `Detector` in Python, or `FILE.py:FUNCTION` anywhere."""

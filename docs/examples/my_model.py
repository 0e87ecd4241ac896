"""A toy detector. Load your own model at the top of such a file, and call it in the function."""

MARKERS = ("oh ", "just what", "love", "wonderful", "brilliant")


def judge(texts: list[str]) -> list[bool]:
    return [any(marker in text.lower() for marker in MARKERS) for text in texts]

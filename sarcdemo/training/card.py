"""A checkpoint's model card."""

from sarcdemo.detectors.checkpoint import CARD, Checkpoint


def write_card(checkpoint: Checkpoint) -> None:
    (checkpoint.folder / CARD).write_text(checkpoint.manifest.summary)

"""Classifiers on a pretrained backbone: LoRA or full fine-tuning, with an MLP head."""

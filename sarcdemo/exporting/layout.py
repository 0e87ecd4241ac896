"""The files of an exported folder. It holds the checkpoint's own files too, so sarcdemo opens it as it is."""

from pathlib import Path

from sarcdemo.runtime import hub_checkpoints

WEIGHTS = "model.safetensors"
ADAPTER = "adapter"  # a folder of its own: transformers would apply an adapter that lay beside the merged weights
CUSTOM_CODE = "modeling_sarcasm.py"
FILES = (
    *hub_checkpoints.FILES,
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    WEIGHTS,
    CUSTOM_CODE,
    f"{ADAPTER}/adapter_config.json",
    f"{ADAPTER}/adapter_model.safetensors",
)


def has_custom_code(folder: Path) -> bool:
    return (folder / CUSTOM_CODE).is_file()

"""The exported model's card: the Hub's metadata, the checkpoint's own card, and how to use it without sarcdemo."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from sarcdemo.data.context import CONTEXT_WORDS
from sarcdemo.exporting import layout
from sarcdemo.runtime.checkpoint import CARD, Checkpoint, Manifest

HEADING = "## Using it with transformers"
_METADATA = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


def write_card(saved: Checkpoint, folder: Path) -> None:
    from huggingface_hub import ModelCardData

    manifest, own = saved.manifest, saved.folder / CARD
    text = own.read_text(encoding="utf-8") if own.is_file() else manifest.summary
    metadata = ModelCardData(
        library_name="transformers",
        pipeline_tag="text-classification",
        tags=["sarcasm-detection", "sarcdemo"],
        base_model=manifest.base_model if manifest.base_revision else None,  # a folder has no revision
    )
    parts = [
        f"---\n{metadata.to_yaml()}\n---",
        _METADATA.sub("", text).partition(HEADING)[0].strip(),  # the checkpoint may itself be an export
        HEADING,
        "```python\nfrom transformers import pipeline\n\n"
        f"classify = {pipeline_call('FOLDER or USER/NAME', folder)}\n"
        'classify(["Oh good, more rain."])\n```',
        "\n".join(f"- {line}" for line in _notes(manifest, folder)),
    ]
    (folder / CARD).write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def pipeline_call(name: str, folder: Path) -> str:
    trust = ", trust_remote_code=True" if layout.has_custom_code(folder) else ""
    return f'pipeline("text-classification", {json.dumps(name, ensure_ascii=False)}, truncation=True{trust})'


def _notes(manifest: Manifest, folder: Path) -> Iterator[str]:
    yield "Give it posts as they were typed. Any cleaning is in the tokenizer, and any calibration is in the weights."
    if layout.has_custom_code(folder):
        yield (
            f"No stock classifier can express this model, so it needs the custom code in `{layout.CUSTOM_CODE}`, "
            "and `trust_remote_code=True`. sarcdemo itself never runs that file."
        )
    else:
        yield (
            "It needs no custom code, because its last layer holds the pooling and the head. That layer overflows in "
            "float16 and cannot be trained or quantised, so use float32 or bfloat16."
        )
    if manifest.threshold != 0.5:
        yield (
            f"The label follows the threshold of {manifest.threshold:g}. Only the score of `sarcastic` is a "
            "probability, and `top_k=None` always gives it."
        )
    yield (
        f"With `truncation=True` it reads the first {manifest.model.get('max_tokens')} tokens of a longer post, "
        "where sarcdemo reads all of it in windows. Without that, a long post can raise an error."
    )
    yield "Unlike sarcdemo, it labels a post in any language, and an empty one may raise an error."
    if manifest.reads_context:
        yield (
            'To give context, pass `post + "\\nIn reply to: " + turn`, where `turn` is the first '
            f"{CONTEXT_WORDS} words of the message that the post answers, joined by spaces."
        )
    else:
        yield "It was not trained on context, so give it the post alone."
    if manifest.model.get("cleaning") == "social":
        yield "It decodes the HTML entities of HTML 4's characters and of common emoji. Use `html.unescape` for more."
    if (folder / layout.ADAPTER).is_dir():
        yield f"`{layout.ADAPTER}/` holds the LoRA adapter for the base model, without the head, in PEFT's files."

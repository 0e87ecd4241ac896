"""Writes annotations as Label Studio's JSON: a list of tasks, each with a post and its annotations."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from sarcdemo.annotation.columns import STUDY_COLUMNS
from sarcdemo.data.votes.label_studio import OWN
from sarcdemo.files import replacing

# Label Studio refuses a `completed_by` that is not one of its users, so the person goes in the result's `meta`.
_KEPT = (
    *("id", "label", "annotator", "annotator_id", "source", "created_at"),
    *("wrote_it", "kind", "note", "flagged", "origin", "post_key", "predictions", "sampling"),
)


def write(path: Path, rows: Iterable[dict[str, Any]], cells_of: Callable[[str], Mapping[str, str]]) -> None:
    """Write events, or the rows of a consensus. `cells_of` gives the other columns of the post with a key."""
    tasks: dict[str, dict[str, Any]] = {}
    for number, row in enumerate(rows, 1):
        if (key := row.get("post_key", row["id"])) not in tasks:
            post = {"text": row["text"], "context": row["context"], "picture": row["picture"], "post_key": key}
            tasks[key] = {"id": len(tasks) + 1, "data": post | dict(cells_of(key)), "annotations": []}
        tasks[key]["annotations"].append(_annotation(number, row))
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
        json.dump(list(tasks.values()), file, ensure_ascii=False, indent=1)


def _annotation(number: int, row: dict[str, Any]) -> dict[str, Any]:
    result = {"from_name": "sarcasm", "to_name": "text", "type": "choices", "value": {"choices": [row["label"]]}}
    kept = [*_KEPT, *filter(row.get, STUDY_COLUMNS)] if "source" in row else ["label", "sampling"]
    result["meta"] = {OWN: {name: row[name] for name in kept}}
    is_final = row.get("source", "adjudication") == "adjudication"
    return {"id": number, "result": [result], "was_cancelled": False, "ground_truth": is_final}

"""Posts of a kind that the tiny checkpoint has not met, and ways to store their labels."""

import json
import random
from pathlib import Path

from sarcdemo.annotation.importing import import_file
from sarcdemo.core import LABELS, Example, Post
from tests.support.annotating import label_alone
from tests.support.tiny_models import EVENTS, SUBJECTS

ENDINGS = dict(zip(LABELS, ("~~~ ~~~", "=== ==="), strict=True))


def new_kind(count, seed=0):
    """Distinct posts whose ending decides the label."""
    chance = random.Random(seed)
    return [
        Example(Post(f"{chance.choice(SUBJECTS)} {chance.choice(EVENTS)} {seed}x{number} {ENDINGS[label]}"), label)
        for number, label in enumerate(chance.choices(LABELS, k=count))
    ]


def store(examples, source="review"):
    label_alone()
    records = [
        {"text": row.post.text, "context": row.post.context, "label": row.label, "annotator": "r1", "source": source}
        for row in examples
    ]
    Path("records.jsonl").write_text("\n".join(map(json.dumps, records)))
    import_file(Path("records.jsonl"))

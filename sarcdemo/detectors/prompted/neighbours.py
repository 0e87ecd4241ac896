"""Demonstrations: the training posts nearest to a query, half from each class."""

from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

from filelock import FileLock

from sarcdemo import progress
from sarcdemo.core import LABELS, SARCASTIC, Example, Label, Post, digest
from sarcdemo.core.modes.quoting import with_latest_turns
from sarcdemo.data import catalog
from sarcdemo.data.datasets.picture_rows import rows_of
from sarcdemo.errors import InputError
from sarcdemo.files import replacing
from sarcdemo.runtime import hub
from sarcdemo.runtime.lazy import lazy
from sarcdemo.runtime.packages import require
from sarcdemo.settings import home

if TYPE_CHECKING:
    import numpy as np

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
VERSION = 1  # of the index's format, and of how neighbours are chosen and ordered
INDEXED_AT_ONCE = 256


@dataclass(frozen=True)
class Demonstration:
    example: Example
    similarity: float
    reasoning_by: str | None = None  # the dataset or the model that wrote its reasoning

    def record(self) -> dict[str, Any]:
        post = self.example.post
        always = {"text": post.text, "label": self.example.label, "similarity": self.similarity}
        context = {"context": list(with_latest_turns(post).context)} if post.context else {}
        picture = {"picture_sha256": post.image.sha256} if post.image else {}
        reasoning = {"reasoning": self.example.reasoning, "reasoning_by": self.reasoning_by}
        return always | context | picture | (reasoning if self.reasoning_by else {})


class Pool:
    """The source of demonstrations: a dataset's training rows, less those in `keep_out`, read once."""

    def __init__(self, name: str, keep_out: Set[str]) -> None:
        self.name = name
        self.dataset = catalog.load_for_training(name)
        self._encoder = hub.fetch(ENCODER)
        self._index_name = digest([VERSION, self.dataset.sha256, ENCODER, self._encoder.revision])
        rows = rows_of(self.dataset.train) if keep_out else ()
        self._left_out = {at for at, row in enumerate(rows) if catalog.row_key(row.text) in keep_out}
        self.identity = digest([self._index_name, sorted(self._left_out)]) if self._left_out else self._index_name

    def nearest(self, posts: Sequence[Post], shots: int, *, with_pictures: bool) -> list[list[Demonstration]]:
        """Choose each post's demonstrations, with the nearest last."""
        if len(self.dataset.train) - len(self._left_out) < shots:
            raise self._too_small(shots, "training posts", shots)
        vectors, sarcastic = self._index
        chosen = []
        for post, query in zip(posts, self._embed([_query_text(post) for post in posts]), strict=True):
            similarities = (vectors @ query).astype(float).round(4)  # so that a batch's rounding errors break no tie
            ranked = (-similarities).argsort(kind="stable")
            found: list[Demonstration] = []
            for label in LABELS:
                rows = ranked[sarcastic[ranked] == (label == SARCASTIC)]
                usable = self._usable(rows, similarities, post, with_pictures)
                found += self._enough(usable, shots, label)
            chosen.append(sorted(found, key=lambda each: each.similarity))
        return chosen

    def _usable(
        self, rows: "np.ndarray", similarities: "np.ndarray", post: Post, with_pictures: bool
    ) -> Iterator[Demonstration]:
        key = catalog.row_key(post.text)
        for row in rows:
            if int(row) in self._left_out:
                continue
            example = self.dataset.train[int(row)]
            same_text = key and catalog.row_key(example.post.text) == key
            if same_text or (post.image and example.post.image == post.image):
                continue
            if not with_pictures:
                example = replace(example, post=replace(example.post, image=None))
            if example.post.image or example.post.text.strip():
                yield Demonstration(example, float(similarities[row]))

    def _enough(self, usable: Iterator[Demonstration], shots: int, label: Label) -> list[Demonstration]:
        found = list(islice(usable, shots // 2))
        if len(found) < shots // 2:
            raise self._too_small(shots, f"{label} training posts besides the one asked about", shots // 2)
        return found

    def _too_small(self, shots: int, what: str, needed: int) -> InputError:
        without = ", without the test rows in it," if self._left_out else ""
        return InputError(
            f"The pool {self.name!r}{without} is too small for {shots} demonstrations: it needs {needed} {what}. "
            "Choose another pool, or fewer demonstrations."
        )

    @lazy
    def _index(self) -> tuple["np.ndarray", "np.ndarray"]:
        """Each training row's embedding, and whether it is sarcastic."""
        import numpy as np

        path = home("indexes") / f"{self._index_name}.npz"
        with FileLock(f"{path}.lock"):
            # A damaged file is built again.
            with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(path) as saved:
                return saved["vectors"], saved["sarcastic"]
            rows = ((row.text, row.label == SARCASTIC) for row in rows_of(self.dataset.train))
            parts = []
            labels: list[bool] = []
            while part := list(islice(rows, INDEXED_AT_ONCE)):
                progress.report(f"Indexing {self.name}", len(labels), len(self.dataset.train))
                parts.append(self._embed([text for text, _ in part]))
                labels += [label for _, label in part]
            vectors, sarcastic = np.concatenate(parts), np.array(labels)
            with replacing(path) as draft:
                np.savez(draft, vectors=vectors, sarcastic=sarcastic)
            return vectors, sarcastic

    def _embed(self, texts: Sequence[str]) -> "np.ndarray":
        require("torch")
        with hub.LOADING:
            from sarcdemo.runtime.embeddings import embed
        return embed(self._encoder, texts)


def _query_text(post: Post) -> str:
    if post.text.strip() or post.image is None:
        return post.text
    from sarcdemo.data.pictures.ocr import read_words

    return read_words(post.image)

"""Demonstrations: the training posts nearest to a query by their words and pictures, half from each class."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

from filelock import FileLock

from sarcdemo import progress
from sarcdemo.core import LABELS, SARCASTIC, Example, Label, Picture, Post, digest
from sarcdemo.core.modes.quoting import with_latest_turns
from sarcdemo.data import catalog
from sarcdemo.data.datasets.picture_rows import rows_of
from sarcdemo.errors import InputError
from sarcdemo.files import replacing
from sarcdemo.models.clip import weights as clip
from sarcdemo.runtime import hub
from sarcdemo.runtime.lazy import lazy
from sarcdemo.runtime.packages import require
from sarcdemo.settings import home

if TYPE_CHECKING:
    import numpy as np

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
VERSION = 1  # of the index's format, and of how neighbours are chosen and ordered
INDEXED_AT_ONCE = 256
PICTURE_SHARE = 0.5  # of the similarity to a post that has both words and a picture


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
        self._clip = clip.default_clip()

    @lazy
    def picture_identity(self) -> str | None:
        """How this pool's pictures are compared, or None if it has none."""
        if not any(row.picture for row in rows_of(self.dataset.train)):
            return None
        revision = clip.PINNED.get(self._clip) or self._clip_weights.revision  # so that an estimate downloads no CLIP
        return digest([self._clip, revision, PICTURE_SHARE])

    def nearest(self, posts: Sequence[Post], shots: int, *, with_pictures: bool) -> list[list[Demonstration]]:
        """Choose each post's demonstrations, with the nearest last."""
        if len(self.dataset.train) - len(self._left_out) < shots:
            raise self._too_small(shots, "training posts", shots)
        _, sarcastic = self._index
        chosen = []
        for post, exact in zip(posts, self._similarities(posts, with_pictures), strict=True):
            similarities = exact.astype(float).round(4)  # so that a batch's rounding errors break no tie
            ranked = (-similarities).argsort(kind="stable")
            found: list[Demonstration] = []
            for label in LABELS:
                rows = ranked[sarcastic[ranked] == (label == SARCASTIC)]
                usable = self._usable(rows, similarities, post, with_pictures)
                found += self._enough(usable, shots, label)
            chosen.append(sorted(found, key=lambda each: each.similarity))
        return chosen

    def _similarities(self, posts: Sequence[Post], with_pictures: bool) -> Iterator["np.ndarray"]:
        """Yield each post's similarity to every training row: of the words, the pictures, or a blend of both."""
        vectors, _ = self._index
        texts, pictures = [_query_text(post) for post in posts], [post.image for post in posts]
        seen = self._embed_pictures(pictures) if with_pictures and any(pictures) and self.picture_identity else None
        for at, query in enumerate(self._embed(texts)):
            if seen is None or pictures[at] is None:
                yield vectors @ query
            else:
                share = PICTURE_SHARE if texts[at].strip() else 1
                yield (1 - share) * (vectors @ query) + share * (self._picture_index @ seen[at])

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
        vectors, sarcastic = _cached(self._index_name, ("vectors", "sarcastic"), self._index_texts)
        return vectors, sarcastic

    def _index_texts(self) -> list["np.ndarray"]:
        import numpy as np

        rows = ((row.text, row.label == SARCASTIC) for row in rows_of(self.dataset.train))
        parts = []
        labels: list[bool] = []
        while part := list(islice(rows, INDEXED_AT_ONCE)):
            progress.report(f"Indexing {self.name}", len(labels), len(self.dataset.train))
            parts.append(self._embed([text for text, _ in part]))
            labels += [label for _, label in part]
        return [np.concatenate(parts), np.array(labels)]

    @lazy
    def _picture_index(self) -> "np.ndarray":
        """Each training row's picture embedding. It is slow to make, so it is saved in parts that outlast a stop."""
        import numpy as np

        parts = []
        for start in range(0, len(self.dataset.train), INDEXED_AT_ONCE):
            name = digest([self._index_name, self.picture_identity, start, INDEXED_AT_ONCE])
            parts += _cached(name, ("vectors",), partial(self._index_pictures, start))
        return np.concatenate(parts)

    def _index_pictures(self, start: int) -> list["np.ndarray"]:
        progress.report(f"Indexing the pictures of {self.name}", start, len(self.dataset.train))
        examples = self.dataset.train[start : start + INDEXED_AT_ONCE]
        return [self._embed_pictures([example.post.image for example in examples])]

    @lazy
    def _clip_weights(self) -> clip.Weights:
        return clip.fetch(self._clip)

    def _embed_pictures(self, pictures: Sequence[Picture | None]) -> "np.ndarray":
        weights = self._clip_weights
        with hub.LOADING:
            from sarcdemo.models.clip.embeddings import embed_pictures
        return embed_pictures(weights, pictures)

    def _embed(self, texts: Sequence[str]) -> "np.ndarray":
        require("torch")
        with hub.LOADING:
            from sarcdemo.runtime.embeddings import embed
        return embed(self._encoder, texts)


def _cached(name: str, keys: Sequence[str], build: Callable[[], list["np.ndarray"]]) -> list["np.ndarray"]:
    """Read an index's arrays, or build and save them if its file is missing or damaged."""
    import numpy as np

    path = home("indexes") / f"{name}.npz"
    with FileLock(f"{path}.lock"):
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(path) as saved:
            return [saved[key] for key in keys]
        arrays = build()
        with replacing(path) as draft:
            np.savez(draft, **dict(zip(keys, arrays, strict=True)))
        return arrays


def _query_text(post: Post) -> str:
    if post.text.strip() or post.image is None:
        return post.text
    from sarcdemo.data.pictures.ocr import read_words

    return read_words(post.image)

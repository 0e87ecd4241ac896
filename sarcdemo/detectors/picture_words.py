"""Lets a text-only detector answer a post with a picture, by adding the picture's words to the caption."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sarcdemo.core import MAX_TEXT_CHARACTERS, Detector, Post, Prediction, digest

if TYPE_CHECKING:
    from sarcdemo.detectors.prompted.cost import Estimate

MARK = "Words in the picture:"
NOTHING_TO_READ = "This detector reads only text, and the post has no caption and no words in its picture."


def reading_pictures(detector: Detector) -> Detector:
    return detector if detector.info.sees_pictures or isinstance(detector, WordReader) else WordReader(detector)


def as_text(post: Post) -> tuple[Post, str | None]:
    """The post that a text-only detector gets, and the words read from the picture, if it has one."""
    if post.image is None:
        return post, None
    from sarcdemo.data.pictures.ocr import read_words

    words = read_words(post.image)
    text = f"{post.text}\n{MARK} {words}".strip()[:MAX_TEXT_CHARACTERS] if words else post.text
    return replace(post, text=text, image=None), words


class WordReader(Detector):
    def __init__(self, inner: Detector) -> None:
        self.inner = inner
        self.info, self.mode, self.chunk_size = inner.info, inner.mode, inner.chunk_size

    @property
    def fingerprint(self) -> str:
        from sarcdemo.data.pictures import ocr

        reader = ocr.identity()
        return digest([self.inner.fingerprint, reader]) if reader else self.inner.fingerprint

    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        read = [as_text(post) for post in posts]
        readable = [post for post, _ in read if post.text.strip()]
        answers = iter(self.inner.answer(readable) if readable else [])
        return [replace(next(answers), picture_words=words) if post.text.strip() else _blank() for post, words in read]

    def stream(self, posts: Sequence[Post]) -> Iterator[list[tuple[int, Prediction]]]:
        if all(post.image is None for post in posts):
            yield from self.inner.stream(posts)
            return
        step = 16  # reading takes a second or so a picture, and a job stores and can be cancelled between groups
        for start in range(0, len(posts), step):
            read = {position: as_text(posts[position]) for position in range(start, min(start + step, len(posts)))}
            readable = [position for position, (post, _) in read.items() if post.text.strip()]
            if blank := [(position, _blank()) for position in read if position not in readable]:
                yield blank
            for group in self.inner.stream([read[position][0] for position in readable]):
                yield [(readable[at], replace(answer, picture_words=read[readable[at]][1])) for at, answer in group]

    def estimate(self, posts: Sequence[Post]) -> "Estimate":
        """Leaves out the words in pictures: reading them would take as long as the run."""
        from sarcdemo.detectors.prompted.cost import estimate

        return estimate(self.inner, [replace(post, image=None) for post in posts])

    def word_attributions(self, post: Post) -> list[tuple[str, float]] | None:
        text_post, _ = as_text(post)
        return self.inner.word_attributions(text_post) if text_post.text.strip() else None

    def count_seen(self, posts: Sequence[Post]) -> int | None:
        return self.inner.count_seen(posts)


def _blank() -> Prediction:
    return Prediction("unsupported", message=NOTHING_TO_READ, picture_words="")

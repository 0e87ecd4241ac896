"""Lets a text-only detector answer a post with a picture, by adding the picture's words to the caption."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sarcdemo.core import MAX_TEXT_CHARACTERS, Detector, Estimate, Post, Prediction, digest

NOTHING_TO_READ = Prediction(
    "unsupported",
    message="This detector reads only text, and the post has no caption and no words in its picture.",
    picture_words="",
)


def reading_pictures(detector: Detector) -> Detector:
    """Wrap a text-only detector, so that it takes posts with pictures."""
    return detector if detector.info.sees_pictures or detector.reads_picture_words else WordReader(detector)


def as_text(post: Post) -> tuple[Post, str | None]:
    """Replace a post's picture with its words, as if typed. Returns the new post, and any picture's words."""
    if post.image is None:
        return post, None
    from sarcdemo.data.pictures.ocr import read_words

    words = read_words(post.image)
    text = f"{post.text}\n{words}".strip()[:MAX_TEXT_CHARACTERS] if words else post.text
    return replace(post, text=text, image=None), words


def _with_reader(fingerprint: str) -> str:
    from sarcdemo.data.pictures import ocr

    reader = ocr.identity()
    return digest([fingerprint, reader]) if reader else fingerprint


class WordReader(Detector):
    reads_picture_words = True

    def __init__(self, inner: Detector) -> None:
        self._inner, self.passes_on = inner, inner.passes_on
        self.info, self.prompting, self.chunk_size = inner.info, inner.prompting, inner.chunk_size
        self.repository, self.account, self.learns_from_pool = inner.repository, inner.account, inner.learns_from_pool

    @property
    def truncating_fingerprint(self) -> str:
        return self._inner.truncating_fingerprint and _with_reader(self._inner.truncating_fingerprint)

    @property
    def fingerprint(self) -> str:
        return _with_reader(self._inner.fingerprint)

    @property
    def english_only(self) -> bool:
        return self._inner.english_only

    def refusal(self, post: Post) -> Prediction | None:
        if not self.english_only:  # then a stored answer is found without reading the picture
            return None
        text_post, words = as_text(post)
        refusal = self._inner.refusal(text_post)
        return refusal and replace(refusal, picture_words=words)

    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        read = [as_text(post) for post in posts]
        readable = [post for post, _ in read if post.text.strip()]
        answers = iter(self._inner.answer(readable) if readable else [])
        return [
            replace(next(answers), picture_words=words) if post.text.strip() else NOTHING_TO_READ
            for post, words in read
        ]

    def stream(self, posts: Sequence[Post]) -> Iterator[list[tuple[int, Prediction]]]:
        if all(post.image is None for post in posts):
            yield from self._inner.stream(posts)
            return
        step = 16  # reading takes a second or so a picture, and a job stores and can be cancelled between groups
        for start in range(0, len(posts), step):
            read = {position: as_text(posts[position]) for position in range(start, min(start + step, len(posts)))}
            readable = [position for position, (post, _) in read.items() if post.text.strip()]
            if blank := [(position, NOTHING_TO_READ) for position in read if position not in readable]:
                yield blank
            for group in self._inner.stream([read[position][0] for position in readable]):
                yield [(readable[at], replace(answer, picture_words=read[readable[at]][1])) for at, answer in group]

    def parts(self) -> Sequence[Detector]:
        return [reading_pictures(part) for part in self._inner.parts()]

    def combine(self, answers: Sequence[Prediction]) -> Prediction:
        return self._inner.combine(answers)

    def estimate(self, posts: Sequence[Post]) -> Estimate:
        """Estimate the cost without the words in pictures: reading them would take as long as the run."""
        return self._inner.estimate([replace(post, image=None) for post in posts])

    def leave_out(self, keys: frozenset[str]) -> None:
        self._inner.leave_out(keys)

    def word_attributions(self, post: Post) -> list[tuple[str, float]] | None:
        text_post, _ = as_text(post)
        return self._inner.word_attributions(text_post) if text_post.text.strip() else None

    def count_seen(self, posts: Sequence[Post]) -> int | None:
        return self._inner.count_seen(posts)

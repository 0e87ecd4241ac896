"""TF-IDF and logistic regression, fitted on the spot to a dataset's training rows."""

import pickle
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from sarcdemo import progress
from sarcdemo.core import SARCASTIC, DetectorInfo, Post, Prediction, digest, label_of
from sarcdemo.data import catalog
from sarcdemo.data.datasets.picture_rows import rows_of
from sarcdemo.data.language import ENGLISH, languages_taught
from sarcdemo.detectors.english_only import LanguageChecked
from sarcdemo.errors import InputError
from sarcdemo.runtime.model_cache import MODELS

NAME = "baseline/tfidf"


class Tfidf(LanguageChecked):
    chunk_size = 10_000
    learns_from_pool = True

    def __init__(self, pool: str, any_language: bool = False) -> None:
        summary = f"A trivial baseline: TF-IDF and logistic regression, fitted to the training rows of {pool}."
        self.info = DetectorInfo(NAME, summary, trained_on=(pool,))
        self._pool = pool
        self._any_language = any_language

    @cached_property
    def _training_rows(self) -> list[tuple[str, bool]]:
        pool = rows_of(catalog.load_for_training(self._pool).train)
        kept = [row for row in pool if catalog.row_key(row.text) not in self.keep_out] if self.keep_out else pool
        rows = [(row.text, row.label == SARCASTIC) for row in kept]
        if len({sarcastic for _, sarcastic in rows}) < 2:
            without = " without the test rows in it" if len(kept) < len(pool) else ""
            raise InputError(
                f"{NAME} learns from training rows of both labels, which {self._pool} lacks{without}. "
                "Add some, or choose another pool."
            )
        return rows

    @cached_property
    def fingerprint(self) -> str:
        return digest({"rule": NAME, "version": 1, "rows": self._training_rows})

    @cached_property
    def english_only(self) -> bool:
        return not self._any_language and languages_taught([text for text, _ in self._training_rows]) == {ENGLISH}

    def judge(self, posts: Sequence[Post]) -> list[Prediction]:
        model = MODELS.get((NAME, self.fingerprint), self._fit, size=lambda fitted: len(pickle.dumps(fitted)))
        scores = model.predict_proba([post.text for post in posts])[:, 1].tolist()
        return [
            Prediction("ok", label_of(score >= 0.5), score, context_ignored=self.ignores_context(post))
            for post, score in zip(posts, scores, strict=True)
        ]

    def _fit(self) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline, make_union

        progress.report(f"Fitting {NAME} to {self._pool}")
        features = make_union(
            TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
        )
        texts, labels = zip(*self._training_rows, strict=True)
        return make_pipeline(features, LogisticRegression(class_weight="balanced", max_iter=1000)).fit(texts, labels)

    def count_seen(self, posts: Sequence[Post]) -> int:
        seen = {catalog.row_key(text) for text, _ in self._training_rows}
        return sum(catalog.row_key(post.text) in seen for post in posts)

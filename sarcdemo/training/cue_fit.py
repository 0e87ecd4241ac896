"""Screens the prompts, then trains at each learning rate and keeps the model that validates best."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from sarcdemo import progress
from sarcdemo.core import SARCASTIC, digest
from sarcdemo.models.clip.inference import probe_logits
from sarcdemo.models.clip.model import ClipClassifier, build_model
from sarcdemo.models.clip.screening import screen
from sarcdemo.models.clip.spec import METHODS, CueSpec, Prompts
from sarcdemo.models.clip.towers import Towers, load_towers
from sarcdemo.models.clip.weights import Weights
from sarcdemo.models.pixels import POSTS_AT_ONCE, PROBE_TEXTS
from sarcdemo.runtime.checkpoint import Manifest, Probe, text_hash, trainable
from sarcdemo.training.cue_shots import Shots, check_both_labels, training_data
from sarcdemo.training.learned import Learned, Workspace
from sarcdemo.training.loop import Rows, fit
from sarcdemo.training.processes import processes
from sarcdemo.training.recipe import Recipe

TOKENS_OF_A_POST = 64  # roughly; it sets how many posts the loop validates at once


def fit_cues(
    clip: Weights, spec: CueSpec, train: Shots, validation: Shots, recipe: Recipe, workspace: Workspace, sha256: str
) -> Learned:
    schedule = recipe.schedule
    towers = load_towers(clip)
    towers.clip.to(processes().device)
    learning, checking = (_Posts(shots, towers, spec, workspace.folder) for shots in (train, validation))
    kept = _kept_prompts(towers, spec, learning)
    rates = spec.learning_rates or (schedule.learning_rate,)
    tried = []
    for turn, rate in enumerate(rates):
        torch.manual_seed(schedule.seed)
        model = build_model(towers, spec, kept)
        rows = learning.rows(model)
        with _as_part(turn, len(rates)):
            history = fit(
                model,
                lambda _, rows=rows: rows,  # type: ignore[misc]
                checking.rows(model),
                schedule.model_copy(update={"learning_rate": rate}),
                workspace.state_file(digest([sha256, clip.revision])[:12], turn),
                stop_loss=spec.stop_loss,
            )
        tried.append((model, history | {"learning_rate": rate}))
    model, history = max(tried, key=lambda pair: _merit(pair[1]))
    scores = torch.tensor(probe_logits(model, PROBE_TEXTS)).sigmoid().tolist()
    data = training_data(recipe, len(learning.texts), sha256)
    manifest = Manifest(
        kind="cue",
        summary=f"{METHODS[spec.method]}, on {Path(clip.name).name}; trained on {data.rows:,} posts of {data.dataset}.",
        base_model=clip.name,
        base_revision=clip.revision,
        model={"spec": spec.model_dump(mode="json"), "kept_prompts": kept},
        data=[data],
        probes=[Probe(text=text, score=round(score, 4)) for text, score in zip(PROBE_TEXTS, scores, strict=True)],
        history=history,
    )
    return Learned(manifest, trainable(model), [text_hash(text) for text in learning.texts if text.strip()])


def _merit(history: dict[str, Any]) -> tuple[float, float]:
    return history["f1_macro"], -history["validation"][history["best_epoch"] - 1]["loss"]


def _as_part(turn: int, turns: int) -> AbstractContextManager[None]:
    """Reports one rate's progress as a part of the whole search, so that the time left is for all of it."""
    outside = progress.relay()

    def watcher(now: progress.Progress | None) -> None:
        if now and now.total:
            outside(progress.Progress(now.step, turn * now.total + now.done, turns * now.total, now.details))

    return progress.watched_by(watcher)


def _kept_prompts(towers: Towers, spec: CueSpec, posts: "_Posts") -> Prompts:
    if spec.method != "cue":
        return {}
    if spec.similarity == "none":
        return spec.discrete_prompts()
    captions, pictures = posts.plain_features()
    captioned = [label for label, has_caption in zip(posts.labels, posts.captioned, strict=True) if has_caption]
    return screen(towers, spec, [(captions[posts.captioned], captioned), (pictures, posts.labels)])


class _Posts:
    """The shots' texts, labels and pixels. The pixels wait on disk, since those of a whole dataset take 3 GB."""

    def __init__(self, shots: Shots, towers: Towers, spec: CueSpec, folder: Path) -> None:
        self.towers, self.spec = towers, spec
        self.texts: list[str] = []
        self.labels: list[str] = []
        self._features: tuple[Tensor, Tensor] | None = None
        with tempfile.TemporaryFile(dir=folder) as file:
            for done, example in enumerate(shots):
                progress.report("Fetching the shots", done, len(shots.positions))
                if spec.sees_pictures:
                    if example.post.image is None:  # damaged; the dataset has said so
                        continue
                    file.write(towers.pixels(example.post.image, spec.picture_fit).numpy().tobytes())
                self.texts.append(example.post.text)
                self.labels.append(example.label)
            check_both_labels(self.labels)
            file.flush()
            shape = (len(self.texts), *towers.picture_shape, 3)
            self._pixels = np.memmap(file, np.uint8, "r", shape=shape) if spec.sees_pictures else None
        self.captioned = torch.tensor([bool(text.strip()) for text in self.texts])

    def rows(self, model: ClipClassifier) -> Rows:
        targets, lengths = [float(label == SARCASTIC) for label in self.labels], [TOKENS_OF_A_POST] * len(self.labels)
        if not model.slots:  # with no prompts the features never change
            captions, pictures = map(normalize, self.plain_features())
            return Rows(targets, lengths, lambda at: {"caption": captions[list(at)], "picture": pictures[list(at)]})
        ids = self.towers.tokenize(self.texts, model.slots)
        return Rows(
            targets,
            lengths,
            lambda at: {"ids": ids[list(at)], "captioned": self.captioned[list(at)], **self._pixels_at(at)},
        )

    def plain_features(self) -> tuple[Tensor, Tensor]:
        """Return CLIP's features of the captions and of the pictures, without prompts; zero where there is none."""
        if self._features is None:
            captions, pictures = map(torch.cat, zip(*self._encoded(), strict=True))
            self._features = captions * self.captioned[:, None], pictures
        return self._features

    def _encoded(self) -> Iterator[tuple[Tensor, Tensor]]:
        for start in range(0, len(self.texts), POSTS_AT_ONCE):
            progress.report("Encoding the shots", start, len(self.texts))
            batch = range(start, min(start + POSTS_AT_ONCE, len(self.texts)))
            captions = self.towers.encode_texts(self.towers.tokenize([self.texts[at] for at in batch])).cpu()
            pixels = self._pixels_at(batch)
            yield captions, self.towers.encode_pictures(**pixels).cpu() if pixels else torch.zeros_like(captions)

    def _pixels_at(self, positions: Sequence[int]) -> dict[str, Tensor]:
        return {} if self._pixels is None else {"pixels": torch.from_numpy(np.array(self._pixels[list(positions)]))}

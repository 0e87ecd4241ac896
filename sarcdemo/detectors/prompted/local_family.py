"""LLMs that run on this machine: `hf/ORG/NAME`, or `hf/` and a folder."""

import json
import math
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sarcdemo.core import DetectorInfo, Options, Post, Prediction, digest, label_of
from sarcdemo.core.modes.mode import ANSWER_CUE
from sarcdemo.detectors.prompted import label_prior
from sarcdemo.detectors.prompted.detector import PromptedDetector, Question, Request
from sarcdemo.detectors.prompted.replies import Reply, before_answer, interpret
from sarcdemo.errors import InputError
from sarcdemo.runtime import devices, hub
from sarcdemo.runtime.lazy import lazy
from sarcdemo.runtime.model_cache import MODELS
from sarcdemo.settings import SMALL_LLM, all_modes

if TYPE_CHECKING:
    from sarcdemo.detectors.prompted.local_model import LocalModel
    from sarcdemo.detectors.prompted.local_prompts import Prompt

VERSION = 2  # of how prompts are encoded, truncated, scored and decoded


@dataclass(frozen=True)
class Offer:
    summary: str
    download: str
    gated: bool = False


OFFERS = {
    SMALL_LLM: Offer("A very small chat model (135M parameters): quick, but a weak judge of sarcasm.", "270 MB"),
    "hf/Qwen/Qwen3-1.7B": Offer("Alibaba's chat model (1.7B parameters), with its thinking turned off.", "4.1 GB"),
    "hf/meta-llama/Llama-3.2-1B-Instruct": Offer("Meta's chat model (1.2B parameters).", "2.5 GB", gated=True),
    "hf/google/gemma-2-2b-it": Offer("Google's chat model (2.6B parameters).", "5.2 GB", gated=True),
    "hf/HuggingFaceTB/SmolVLM-256M-Instruct": Offer("A very small vision model (256M parameters).", "520 MB"),
}


def build(name: str, options: Options) -> "LocalDetector":
    return LocalDetector(name, options)


def listed() -> list[str]:
    return list(OFFERS)


def describe(name: str, repository: str) -> DetectorInfo:
    offer = OFFERS.get(name)
    summary = f"{offer.summary if offer else 'A language model.'} Prompted on this machine; not trained for sarcasm."
    info = DetectorInfo(name, summary, tuple(all_modes()), reads_context=True)
    if hub.is_cached(repository):
        return replace(info, sees_pictures=has_vision(hub.fetch(repository)))
    caveat = f"Downloads {offer.download if offer else 'its weights'} on first use."
    if offer and offer.gated:
        caveat += f" It is gated: accept its licence at https://huggingface.co/{repository}, then run `hf auth login`."
    # Until its files are here, only the name tells.
    vision = bool(re.search(r"vlm?\b|vision|llava", repository, re.IGNORECASE))
    return replace(info, sees_pictures=vision, caveat=caveat)


def has_vision(snapshot: hub.Snapshot) -> bool:
    try:
        return "vision_config" in json.loads((snapshot.path / "config.json").read_bytes())
    except (OSError, ValueError):  # loading the model says what is wrong
        return False


def named_base(repository: str) -> bool:
    """Whether its name marks a model that was not tuned to chat, as in Qwen3-1.7B-Base."""
    return bool(re.search(r"[-_]base$", Path(repository).name, re.IGNORECASE))


class LocalDetector(PromptedDetector):
    def __init__(self, name: str, options: Options) -> None:
        self.repository = name.partition("/")[2]
        if not self.repository.strip():
            raise InputError(f"{name!r} names no model. Write it as hf/ORG/NAME, such as {SMALL_LLM}.")
        super().__init__(replace(describe(name, self.repository), gives_scores=not options.generate), options)
        writes = options.generate or self.prompting.reasons or self.prompting.first_calls
        self.new_tokens = self.prompting.new_tokens if writes else 0
        self.chunk_size = 8 if self.info.sees_pictures else 32 if writes else 128
        self.corrects_prior = options.correct_prior and not options.generate  # a written reply has no score

    @lazy
    def snapshot(self) -> hub.Snapshot:
        return hub.fetch(self.repository)

    @property
    def _precision(self) -> str:
        with hub.LOADING:  # it may import torch
            return devices.precision(devices.pick_device())

    @property
    def model_identity(self) -> dict[str, Any]:
        return {
            "weights": self.snapshot.revision,
            "int8": self.options.int8,
            "precision": self._precision,
            "named_base": named_base(self.repository),
            "decoding": [VERSION, "generate" if self.options.generate else "likelihood", self.new_tokens],
        }

    @property
    def fingerprint(self) -> str:
        uncorrected = super().fingerprint
        return digest([uncorrected, label_prior.identity()]) if self.corrects_prior else uncorrected

    @lazy
    def _prior(self) -> label_prior.LabelPrior:
        uncorrected = LocalDetector(self.info.name, replace(self.options, mode=self.prompting, correct_prior=False))
        uncorrected.leave_out(self.keep_out)
        return label_prior.LabelPrior(uncorrected)

    def order(self, posts: Sequence[Post]) -> Sequence[int]:
        return sorted(range(len(posts)), key=lambda at: len(posts[at].text) + sum(map(len, posts[at].context)))

    def _model(self) -> "LocalModel":
        """Get the model from the model cache. The detector keeps no reference, so that it can be unloaded."""
        snapshot, int8 = self.snapshot, self.options.int8

        def load() -> "LocalModel":
            with hub.LOADING:
                from sarcdemo.detectors.prompted.local_model import LocalModel
            return LocalModel(snapshot, vision=has_vision(snapshot), int8=int8, named_base=named_base(self.repository))

        return MODELS.get(("llm", snapshot, int8, self._precision), load)

    def write(self, requests: Sequence[Request]) -> Iterator[list[tuple[int, Reply]]]:
        model, new_tokens = self._model(), self.prompting.new_tokens
        prompts = [model.prompts.fit(compose, post, (), new_tokens) for compose, post in requests]
        fitting = {position: prompt for position, prompt in enumerate(prompts) if prompt}
        replies = dict(zip(fitting, model.generate(list(fitting.values()), new_tokens), strict=True))
        too_long = Reply(failure="unsupported", message=_too_long(model))
        yield [(position, replies.get(position, too_long)) for position in range(len(requests))]

    def ask(self, questions: Sequence[Question]) -> Iterator[list[tuple[int, Prediction]]]:
        model, began = self._model(), time.perf_counter()
        answers, prompts = {}, {}
        for position, question in enumerate(questions):
            compose = partial(self.prompting.conversation, replies=question.replies)
            if question.post.image and not model.vision:
                answers[position] = Prediction("unsupported", message="It sees no pictures. Choose a vision model.")
            elif prompt := model.prompts.fit(compose, question.post, question.examples, self.new_tokens):
                prompts[position] = prompt
            else:
                answers[position] = Prediction("unsupported", message=_too_long(model))
        decide = self._generate if self.options.generate else self._reason if self.prompting.reasons else self._score
        predictions = decide(model, list(prompts.values()))
        seconds = (time.perf_counter() - began) / len(questions)
        for (position, prompt), prediction in zip(prompts.items(), predictions, strict=True):
            if self.corrects_prior:
                prediction = self._prior.corrected(prediction, questions[position].post)
            if prompt.context_cut:
                prediction = replace(prediction, extras={**prediction.extras, "context_cut": True})
            answers[position] = replace(
                prediction, prompt=prompt.text, cut=prompt.cut, input_tokens=len(prompt.ids), seconds=seconds
            )
        yield list(answers.items())

    def _generate(self, model: "LocalModel", prompts: list["Prompt"]) -> list[Prediction]:
        replies = model.generate(prompts, self.new_tokens)
        if self.prompting.unparsed_as_sincere:  # its few tokens are the whole reply by design, and so not truncated
            replies = [replace(reply, cut_off=False) for reply in replies]
        return [interpret(reply, self.prompting) for reply in replies]

    def _reason(self, model: "LocalModel", prompts: list["Prompt"]) -> list[Prediction]:
        """Let the model reason freely, then score the labels as the answer line that follows."""
        replies = model.generate(prompts, self.new_tokens)
        chains = [before_answer(reply.text or "") for reply in replies]
        reasoned = [
            model.prompts.continued(prompt, f"{chain}\n{ANSWER_CUE}".lstrip())
            for prompt, chain in zip(prompts, chains, strict=True)
        ]
        return [
            replace(
                scored,
                reasoning=chain or None,
                reply=reply.text,
                output_tokens=reply.output_tokens,
                extras={**scored.extras, "cut_off": True} if reply.cut_off else scored.extras,
            )
            for scored, chain, reply in zip(self._score(model, reasoned), chains, replies, strict=True)
        ]

    def _score(self, model: "LocalModel", prompts: list["Prompt"]) -> list[Prediction]:
        labels = self.prompting.template.labels
        # What two unlike posts' prompts have in common, every prompt starts with.
        probes = [self.prompting.conversation(post) for post in (Post("a"), Post("1", context=("?",)))]
        return [_verdict(labels, each) for each in model.log_likelihoods(prompts, labels, probes)]


def _too_long(model: "LocalModel") -> str:
    return f"The prompt is over this model's {model.prompts.limit:,} tokens. Use another mode, or fewer demonstrations."


def _verdict(labels: Sequence[str], log_likelihoods: Sequence[float]) -> Prediction:
    if not all(map(math.isfinite, log_likelihoods)):
        return Prediction("error", message="The model's output is not a number. Check its weights, or turn INT8 off.")
    sarcastic, sincere = log_likelihoods
    score = label_prior.logistic(sarcastic - sincere)
    evidence = {"log_likelihoods": dict(zip(labels, log_likelihoods, strict=True))}
    return Prediction("ok", label_of(score >= 0.5), score, output_tokens=0, extras=evidence)

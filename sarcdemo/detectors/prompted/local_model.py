"""A language model in memory, shared by every mode and thread."""

import re
import threading
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoModelForImageTextToText, AutoProcessor, GenerationConfig

from sarcdemo import progress
from sarcdemo.core.modes.mode import Chat
from sarcdemo.detectors.prompted import likelihood
from sarcdemo.detectors.prompted.local_prompts import ANSWER_TOKENS, Prompt, Prompts
from sarcdemo.detectors.prompted.replies import Reply
from sarcdemo.errors import UnavailableError, one_line
from sarcdemo.runtime import hub
from sarcdemo.runtime.devices import by_length, pick_device, precision
from sarcdemo.runtime.linear_layers import pack_for_cpu
from sarcdemo.runtime.shared_weights import share_weights

NEXT_POST = re.compile(r"\n\s*(?:Post|Headline):")  # a base model goes on to make up more posts


class LocalModel:
    def __init__(self, snapshot: hub.Snapshot, *, vision: bool, int8: bool, named_base: bool) -> None:
        device = pick_device()
        kind = AutoModelForImageTextToText if vision else AutoModelForCausalLM
        self.model = hub.load_pretrained(kind, snapshot, int8=int8, dtype=precision(device))
        config = self.model.config.get_text_config()
        if "ForMaskedLM" in str(config.architectures):
            raise UnavailableError(f"{snapshot.name} is an encoder, which cannot be prompted. Choose a chat model.")
        if not int8:
            self.model.to(device)
            if device == "cpu" and not vision:
                pack_for_cpu(self.model)
                share_weights(self.model, snapshot)
        self.vision = vision
        processor = _load_processor(snapshot) if vision else None
        tokenizer = processor.tokenizer if processor else hub.load_tokenizer(snapshot)

        ends = self.model.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id} - {None}
        self._pad = min(self._ends, default=0)
        # Qwen's base models ship a chat template too, but never end on the token that closes its turns.
        turn_end = tokenizer.get_added_vocab().get("<|im_end|>") if config.model_type.startswith("qwen") else None
        is_base = not vision and (named_base or turn_end not in (None, *self._ends))
        self.prompts = Prompts(tokenizer, processor, getattr(config, "max_position_embeddings", None), is_base=is_base)
        self._keeping_offsets = [module for module in self.model.modules() if hasattr(module, "rope_deltas")]
        # Greedy and nothing else, whatever sampling and penalties the model's makers suggest.
        self.model.generation_config = GenerationConfig(eos_token_id=sorted(self._ends) or None, pad_token_id=self._pad)
        # INT8 rounds a row by the outliers in its whole batch, so there each post runs alone.
        self._batch_tokens = 1 if int8 or vision else 1024 if device == "cpu" else 8192
        self._batchable = 0 if vision else likelihood.batchable_tokens(self.model)
        self._starts: dict[tuple[int, ...], likelihood.SharedStart] = {}
        self._lock = threading.Lock()  # held a batch at a time, which also bounds the memory in use

    @torch.inference_mode()
    def log_likelihoods(
        self, prompts: Sequence[Prompt], labels: Sequence[str], probes: Sequence[Chat]
    ) -> list[list[float]]:
        """Score each label after each prompt. The start that the two `probes` share is computed once, and kept."""
        if not prompts:
            return []
        label_ids = [self.prompts.reply_ids(prompts[0], label) for label in labels]
        first, second = (self.prompts.encode(probe).ids for probe in probes)
        alike = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
        shared = [token for token, _ in alike][:-1]  # a post's first characters may merge with the last token
        rests = {
            position: prompt.ids[len(shared) :]
            for position, prompt in enumerate(prompts)
            if shared and prompt.ids[: len(shared)] == shared and len(prompt.ids) + ANSWER_TOKENS <= self._batchable
        }
        rows = list(rests.values())

        def run(batch: list[int]) -> list[list[float]]:
            progress.check()
            with self._lock:
                if tuple(shared) not in self._starts:
                    self._starts[tuple(shared)] = likelihood.SharedStart(self.model, shared)
                start = self._starts[tuple(shared)]
                return likelihood.in_one_pass(self.model, start, [rows[at] for at in batch], label_ids)

        found = dict(zip(rests, by_length([len(row) for row in rows], run, self._batch_tokens), strict=True))
        for position, prompt in enumerate(prompts):
            if position not in found:
                progress.check()
                with self._lock:
                    found[position] = likelihood.step_by_step(self.model, self._begin([prompt]), label_ids)
        return [found[position] for position in range(len(prompts))]

    @torch.inference_mode()
    def generate(self, prompts: Sequence[Prompt], new_tokens: int) -> list[Reply]:
        def run(batch: list[int]) -> list[Reply]:
            progress.check()
            with self._lock:
                inputs = self._begin([prompts[at] for at in batch])
                output = self.model.generate(**inputs, max_new_tokens=new_tokens, do_sample=False)
            written = output[:, inputs["input_ids"].shape[1] :].tolist()
            return [self._reply(prompts[at], ids) for at, ids in zip(batch, written, strict=True)]

        # A step of generation costs little more for many rows than for one, so these batches are larger.
        return by_length([len(prompt.ids) + new_tokens for prompt in prompts], run, 4 * self._batch_tokens)

    def _begin(self, prompts: Sequence[Prompt]) -> dict[str, Any]:
        """Build the inputs of a new pass, with nothing left of the last one. The caller holds the lock."""
        for module in self._keeping_offsets:  # Qwen's vision models would shift positions by the last picture's size
            module.rope_deltas = None
        if prompts[0].pictures:
            (prompt,) = prompts
            return dict(self.prompts.tensors(prompt.text, prompt.pictures).to(self.model.device, self.model.dtype))
        width = max(len(prompt.ids) for prompt in prompts)
        rows = {
            "input_ids": [[self._pad] * (width - len(prompt.ids)) + prompt.ids for prompt in prompts],
            "attention_mask": [[0] * (width - len(prompt.ids)) + [1] * len(prompt.ids) for prompt in prompts],
        }
        return {name: torch.tensor(values, device=self.model.device) for name, values in rows.items()}

    def _reply(self, prompt: Prompt, ids: list[int]) -> Reply:
        length = next((at for at, token in enumerate(ids) if token in self._ends), len(ids))
        text, *more = NEXT_POST.split(self.prompts.decode(ids[:length]))
        cut_off = length == len(ids) and not more
        return Reply(text, cut_off=cut_off, input_tokens=len(prompt.ids), output_tokens=length)


def _load_processor(snapshot: hub.Snapshot) -> Any:
    with hub.LOADING:
        try:
            processor = AutoProcessor.from_pretrained(snapshot.path)
        except (OSError, ValueError, ImportError) as error:
            raise UnavailableError(
                f"Cannot load the picture processor of {snapshot.name} ({one_line(error)[:160]}). Check its files."
            ) from error
    if not getattr(processor, "chat_template", None):
        raise UnavailableError(f"{snapshot.name} has no chat template. Choose an instruction-tuned vision model.")
    if hasattr(processor.image_processor, "do_image_splitting"):
        processor.image_processor.do_image_splitting = False  # up to 17 tiles a picture, each as slow as the whole
    return processor

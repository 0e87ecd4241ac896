"""Runs the large LLMs on a ZeroGPU Space's GPU.

ZeroGPU lends a GPU only to a marked function, run in a forked process and charged to the visitor's quota. So the small
models stay on the processor, where they load once and cost no quota.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from sarcdemo.core import Options, Post, Prediction, Verdict
from sarcdemo.detectors.picture_words import as_text
from sarcdemo.errors import one_line
from sarcdemo.predicting import compare
from sarcdemo.predicting.compare import Cell
from sarcdemo.runtime import hub
from sarcdemo.runtime.model_cache import MODELS
from sarcdemo.settings import SMALL_LLM, settings

GPU_SECONDS = 60


def is_on() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def prepare() -> None:
    """Set ZeroGPU up. Call it before the page starts: a Space with no marked function by then is stopped."""
    if is_on():
        os.environ["SARCDEMO_DEVICE"] = "cpu"  # torch claims a GPU here that only the marked function can use
        _marked()  # imports `spaces`, which must come before anything that looks for a GPU
        # A forked process would otherwise import these again at each call, on the visitor's quota.
        import transformers.generation.utils
        import transformers.modeling_utils  # noqa: F401

        import sarcdemo.detectors.prompted.local_model  # noqa: F401

        # A fork during another thread's import would inherit half a module, and a lock that nobody will release.
        os.register_at_fork(before=hub.LOADING.acquire, after_in_parent=hub.LOADING.release, after_in_child=_in_fork)


def _in_fork() -> None:
    hub.LOADING.release()
    MODELS.reset()


def placed(cell: Cell, options: Options) -> Cell:
    name = settings().aliases.get(cell.name, cell.name)
    if is_on() and name.startswith("hf/") and name != SMALL_LLM:
        return GpuCell(cell.name, cell.mode, cell.detector, name.removeprefix("hf/"), replace(options, api_key=None))
    return cell


@dataclass(frozen=True)
class GpuCell(Cell):
    repository: str
    options: Options

    def judge(self, post: Post) -> Verdict:
        try:
            # Downloading and OCR happen here: they would use up the GPU's minute, and OCR's threads are not forked.
            hub.fetch(self.repository)
            shown, words = (post, None) if self.detector.info.sees_pictures else as_text(post)
            if not shown.text.strip() and not shown.image:
                return super().judge(post)  # which says so, without the model
            verdict = _marked()(
                self.name, replace(self.options, mode=self.detector.prompting or self.options.mode), shown
            )
            return replace(verdict, prediction=replace(verdict.prediction, picture_words=words))
        except Exception as error:  # such as a quota that has run out
            return Verdict(self.name, self.mode, None, Prediction("error", message=one_line(error)))


@cache
def _marked() -> Callable[[str, Options, Post], Verdict]:
    import spaces

    return spaces.GPU(duration=GPU_SECONDS)(_judge_on_gpu)


def _judge_on_gpu(name: str, options: Options, post: Post) -> Verdict:
    os.environ.pop("SARCDEMO_DEVICE", None)
    (cell,) = compare.plan([name], options=options)
    return cell.judge(post)

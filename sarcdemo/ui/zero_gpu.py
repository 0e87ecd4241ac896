"""ZeroGPU lends a GPU only to a marked function, run in a forked process and charged to the visitor's quota.

So the small models stay on the processor, where they load once and cost no quota, and only the large LLMs go there.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from sarcdemo.core import Options, Post, Prediction, Verdict
from sarcdemo.detectors import compare, hub
from sarcdemo.detectors.compare import Cell
from sarcdemo.errors import one_line
from sarcdemo.settings import SMALL_LLM, settings

GPU_SECONDS = 60


def is_on() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def prepare() -> None:
    """Before the page starts: such a Space is stopped if it has no marked function by then."""
    if is_on():
        os.environ["SARCDEMO_DEVICE"] = "cpu"  # torch claims a GPU here that only the marked function can use
        _marked()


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
            hub.fetch(self.repository)  # here, since a download would use up the GPU's minute
            return _marked()(self.name, replace(self.options, mode=self.mode or self.options.mode), post)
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

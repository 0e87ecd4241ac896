"""Reads the words inside a picture with RapidOCR. Its models come in its wheel, so nothing is downloaded."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from PIL import Image

from sarcdemo.core import Picture, digest
from sarcdemo.data.pictures.loading import to_pil
from sarcdemo.errors import UnavailableError, one_line
from sarcdemo.files import sha256_of

MAX_CHARACTERS = 4_000
MAX_WIDTH = 1280  # wider pictures are shrunk
MIN_SIDE = 640  # a picture whose longer side is shorter is enlarged
BAND_HEIGHT = 1600  # a tall screenshot is read in bands, since shrinking it whole would blur its letters away
BAND_MARGIN = 160  # bands overlap, so that each line is whole in one of them
MIN_CONFIDENCE = 0.7
REMEMBERED_PICTURES = 10_000
USUAL_MODELS = "8e83ad8dd13eb5332045ee2225e3c940f579965339c1488cc7596da4172dd74e"  # PP-OCRv6, as in RapidOCR 3.10

_lock = threading.Lock()
_remembered: OrderedDict[str, str] = OrderedDict()


def read_words(picture: Picture) -> str:
    """Read a picture's words, top to bottom, as one line. Detectors that are compared share one reading."""
    with _lock:
        if picture.sha256 not in _remembered:
            _remembered[picture.sha256] = _read(to_pil(picture))
            if len(_remembered) > REMEMBERED_PICTURES:
                _remembered.popitem(last=False)
        return _remembered[picture.sha256]


def identity() -> dict[str, str]:
    """Name the installed OCR models for a fingerprint, unless they are the usual ones or there are none.

    With the usual ones, a detector has one fingerprint, and one set of stored answers, with and without pictures.
    """
    package = find_spec("rapidocr")
    models = _hash_of_models(Path(package.origin).parent) if package and package.origin else USUAL_MODELS
    return {} if models == USUAL_MODELS else {"ocr": models}


@cache
def _hash_of_models(package: Path) -> str:
    return digest(sorted(map(sha256_of, package.glob("models/*.onnx"))))


def _read(image: Image.Image) -> str:
    words = ""
    for line in _lines(_scaled(image)):
        words = " ".join([*words.split(), *line.split()])
        if len(words) >= MAX_CHARACTERS:
            break
    return words[:MAX_CHARACTERS]


def _scaled(image: Image.Image) -> Image.Image:
    scale = min(MAX_WIDTH / image.width, max(1, MIN_SIDE / max(image.size)))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.BICUBIC)


def _lines(image: Image.Image) -> Iterator[str]:
    for start in range(0, image.height, BAND_HEIGHT):
        top, bottom = max(0, start - BAND_MARGIN), min(image.height, start + BAND_HEIGHT + BAND_MARGIN)
        # The engine rounds each side to a multiple of 32, so a sliver is padded.
        found = _engine()(image.crop((0, top, max(image.width, 64), max(bottom, top + 64))))
        if getattr(found, "txts", None):
            for box, line in zip(found.boxes, found.txts, strict=True):
                if start <= top + box[:, 1].mean() < start + BAND_HEIGHT:
                    yield line


@cache
def _engine() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    threads = os.environ.get("OMP_NUM_THREADS", "")
    try:
        from rapidocr import RapidOCR
    except ImportError as error:
        raise UnavailableError(
            f"Cannot read the words in pictures ({one_line(error)[:120]}). "
            "Run `pip install --force-reinstall rapidocr opencv-python-headless`."
        ) from error
    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.text_score": MIN_CONFIDENCE,
            "Global.use_cls": False,  # pictures are upright already
            "Det.limit_type": "max",
            "Det.limit_side_len": BAND_HEIGHT + 2 * BAND_MARGIN,
            "EngineConfig.onnxruntime.intra_op_num_threads": int(threads) if threads.isdigit() else -1,
        }
    )

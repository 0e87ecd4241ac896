"""Tells apart the encodings that spreadsheets save.

General detectors guess among a hundred encodings and often guess wrong on a short file with one accent. Choosing
among these few needs no statistics, and what fits none of them is refused instead of garbled.
"""

import codecs
import re
from itertools import islice
from pathlib import Path

from sarcdemo.errors import InputError

NAMES = {
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8 with a BOM",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16",
    "utf-16-be": "UTF-16",
    "utf-32": "UTF-32",
    "cp1252": "Windows-1252",
    "gb18030": "GB18030",
}
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_BLOCK = 1 << 20
_SAMPLE_LINES = 2_000
_NON_ASCII_RUN = re.compile(r"[^\x00-\x7f]+")
_IDEOGRAPH = re.compile("[\u3400-\u9fff\ue000-\uf8ff]")


def find_encoding(path: Path) -> str:
    """A codec that decodes the whole file."""
    with path.open("rb") as file:
        start = file.read(4096)
    declared = next((codec for mark, codec in _MARKS.items() if start.startswith(mark)), None) or _bare_utf16(start)
    if not declared and start.count(0) > max(len(start) / 50, 1):
        raise InputError(f"{path.name} is not a text file. Save the table as CSV or xlsx.")
    if _decodes(path, declared or "utf-8"):
        return declared or "utf-8"
    if declared:
        raise InputError(f"{path.name} starts as {NAMES[declared]} but is damaged or cut short. Save it again.")
    return _legacy_encoding(path)


def _bare_utf16(start: bytes) -> str | None:
    """UTF-16 with no mark has a zero in every ASCII character, always on the same side."""
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) < max(len(start) / 50, 4 * min(even, odd), 2):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _decodes(path: Path, codec: str) -> bool:
    try:
        with path.open(encoding=codec, newline="") as file:
            while file.read(_BLOCK):
                pass
    except UnicodeError:
        return False
    return True


def _legacy_encoding(path: Path) -> str:
    with path.open(encoding="latin-1") as file:
        numbered = ((number, line.encode("latin-1")) for number, line in enumerate(file, 1) if not line.isascii())
        lines = dict(islice(numbered, _SAMPLE_LINES))
    not_utf8 = [number for number, line in lines.items() if "\ufffd" in line.decode(errors="replace")]
    if len(not_utf8) * 2 <= len(lines):
        where = f"line {not_utf8[0]:,}" if not_utf8 else "a later line"
        raise InputError(f"{path.name} is UTF-8, but {where} is not. Mend that line, or save the file again as UTF-8.")
    sample = b"".join(lines.values())
    if _decodes(path, "gb18030") and _reads_as_chinese(sample.decode("gb18030")):
        return "gb18030"
    if _decodes(path, "cp1252") and _reads_as_western(sample.decode("cp1252")):
        return "cp1252"
    raise InputError(f"{path.name} is not UTF-8, UTF-16, Windows-1252 or GB18030. Save it as UTF-8.")


def _reads_as_chinese(text: str) -> bool:
    """Windows-1252 misread as GB18030 shows lone ideographs inside Latin words: "don’t" becomes "don抰"."""
    runs = list(_NON_ASCII_RUN.finditer(text))
    strays = sum(
        1
        for run in runs
        if _IDEOGRAPH.fullmatch(run[0])
        and (
            re.search("[A-Za-z]", text[max(run.start() - 1, 0) : run.end() + 1]) or run[0].encode("gb18030")[-1] < 0x80
        )
    )
    return strays * 2 < len(runs)


def _reads_as_western(text: str) -> bool:
    """Another alphabet misread as Windows-1252 shows whole words of accented letters."""
    runs = _NON_ASCII_RUN.findall(text)
    return sum(sum(map(str.isalpha, run)) > 3 for run in runs) * 4 <= len(runs)

"""Tells which posts are clearly not in English, and which languages a set of training rows teaches."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

from sarcdemo.data.catalog import DATASETS
from sarcdemo.data.language_names import NAMES

ENGLISH = "English"
# Chosen on the English benchmarks' training rows. `scripts/languages.py` measures them.
MAX_ENGLISH_PROBABILITY = 0.01
MIN_PROBABILITY = 0.4  # of the likeliest language, for a text in Latin letters: slang is unlike every language
MIN_LATIN_WORDS = 4
MIN_OTHER_LETTERS = 4
SAMPLE_WORDS, SAMPLE_CHARACTERS = 80, 600
SAMPLE_ROWS = 1000
MIN_SHARE = 0.05  # of a dataset's rows in other languages, for it to teach them; English tweets have a few strays

NOT_PROSE = re.compile(r"https?://\S+|www\.\S+|[@#][A-Za-z0-9_]+|<\w+>|\bemoji_\d+|\bemoticon\w+")
STRETCHED = re.compile(r"(\w{1,3}?)\1{2,}")  # "sooooo", "hahahaha"
LATIN_WORD = re.compile(r"[a-z\u00df-\u024f\u1e00-\u1eff'’]{2,}")
LATIN_LETTER = re.compile(r"[a-z\u00df-\u024f\u1e00-\u1eff]")


def foreign_language(text: str) -> str | None:
    """Name the language of a text that is clearly not in English. A short or doubtful text gives None."""
    words = NOT_PROSE.sub(" ", unicodedata.normalize("NFKC", text)).lower().split()
    return _identify(" ".join(words[:: math.ceil(len(words) / SAMPLE_WORDS) or 1])[:SAMPLE_CHARACTERS])


def languages_taught(texts: Sequence[str]) -> set[str]:
    """Name the main languages of one dataset's rows."""
    sample = texts[:: math.ceil(len(texts) / SAMPLE_ROWS) or 1]
    foreign = Counter(filter(None, map(foreign_language, sample)))
    if not foreign or foreign.total() < MIN_SHARE * len(sample):
        return {ENGLISH}
    main = {name for name, count in foreign.items() if count >= max(foreign.values()) / 10}
    return main | {ENGLISH} if foreign.total() < len(sample) / 2 else main


def are_english(datasets: Iterable[str]) -> bool:
    """Whether these datasets are all known to be in English. A user's file or annotations may be in any language."""
    return {DATASETS[name].language if name in DATASETS else None for name in datasets} == {ENGLISH}


@lru_cache(maxsize=8192)  # labelling asks about each post of a chunk more than once
def _identify(sample: str) -> str | None:
    prose = "".join(each if unicodedata.category(each)[0] in "LM" or each in "'’.,!?¿¡-" else " " for each in sample)
    prose = STRETCHED.sub(r"\1\1", prose)
    latin = len(LATIN_LETTER.findall(prose))
    others = sum(map(str.isalpha, prose)) - latin
    if in_latin := latin > others and len(words := LATIN_WORD.findall(prose)) >= MIN_LATIN_WORDS:
        prose = " ".join(words) if others else prose  # a quotation in another script would outweigh the rest
    elif others < MIN_OTHER_LETTERS:
        return None
    prose = " ".join(prose.split())
    if _identifier().classify(prose)[0] == "en":  # the usual case, and quicker than ranking
        return None
    probabilities: defaultdict[str, float] = defaultdict(float)
    for code, probability in _identifier().rank(prose):
        probabilities[NAMES.get(code, ENGLISH)] += probability  # "not a language" passes too
    likeliest = max(probabilities, key=probabilities.__getitem__)
    is_clear = probabilities[likeliest] >= MIN_PROBABILITY or not in_latin
    return likeliest if is_clear and probabilities[ENGLISH] < MAX_ENGLISH_PROBABILITY else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)

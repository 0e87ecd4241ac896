"""Tests whether SmolVLM's description of a picture helps text detectors, on a dataset's validation split.

A detector that reads context gets the description as context, and any other gets it after the post's text.
Descriptions and the pictures' words are kept in the home, so only the first run is slow.
"""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import sarcdemo
from sarcdemo.core import Post
from sarcdemo.data import catalog
from sarcdemo.data.pictures.loading import to_pil
from sarcdemo.detectors.picture_words import as_text
from sarcdemo.evaluation.metrics import Answers, intervals, measure
from sarcdemo.evaluation.report.formatting import points
from sarcdemo.evaluation.significance import differences
from sarcdemo.runtime import hub
from sarcdemo.settings import home

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
REVISION = "d039ab0d4b9311b617e8ffec1d06c8464364aeb3"
REQUEST = "Describe this picture in one short sentence."
NEW_TOKENS = 24
POSTS_AT_ONCE = 8
TODAY = "caption and picture's words"


@cache
def describer() -> tuple[Any, Any]:
    from transformers import AutoModelForImageTextToText, AutoProcessor

    snapshot = hub.fetch(MODEL, REVISION)
    processor = AutoProcessor.from_pretrained(snapshot.path)
    processor.image_processor.do_image_splitting = False
    return processor, hub.load_pretrained(AutoModelForImageTextToText, snapshot)


def describe(posts: Sequence[Post]) -> list[str]:
    processor, model = describer()
    turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": REQUEST}]}
    prompt = processor.apply_chat_template([turn], add_generation_prompt=True)
    pictures = [[to_pil(post.image)] for post in posts if post.image]
    inputs = processor(text=[prompt] * len(pictures), images=pictures, return_tensors="pt")
    output = model.generate(**inputs, max_new_tokens=NEW_TOKENS, do_sample=False)
    written = processor.batch_decode(output[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
    return [each.strip() for each in written]


def with_words(posts: Sequence[Post]) -> list[str]:
    return [as_text(post)[0].text for post in posts]


def kept(name: str, make: Callable[[Sequence[Post]], list[str]], posts: Sequence[Post]) -> list[str]:
    """Make a text for each post, unless an earlier run did."""
    file = home("picture-descriptions") / f"{name}.json"
    made = json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    missing, started = [post for post in posts if post.key not in made], time.process_time()
    for start in range(0, len(missing), POSTS_AT_ONCE):
        batch = missing[start : start + POSTS_AT_ONCE]
        made.update(zip([post.key for post in batch], make(batch), strict=True))
        file.write_text(json.dumps(made, indent=1), encoding="utf-8")
    if missing:
        print(f"{name}: {(time.process_time() - started) / len(missing):.1f} processor seconds a picture")
    return [made[post.key] for post in posts]


def main(dataset: str, names: Sequence[str], limit: int | None) -> None:
    rows = [row for row in catalog.load(dataset).validation if row.post.image][:limit]
    posts, labels = [row.post for row in rows], [row.label for row in rows]
    texts = kept("words", with_words, posts)
    read = [replace(post, text=text, image=None) for post, text in zip(posts, texts, strict=True)]
    described = list(zip(read, kept("descriptions", describe, posts), strict=True))
    for name in names:
        detector = sarcdemo.load(name, any_language=True)
        forms = {"caption alone": [replace(post, image=None) for post in posts], TODAY: read}
        if detector.info.reads_context:
            forms["description as context"] = [replace(post, context=(*post.context, said)) for post, said in described]
        else:
            forms["description joined"] = [replace(post, text=f"{post.text}\n{said}") for post, said in described]
        answers = {form: Answers.of(labels, detector.predict(given)) for form, given in forms.items()}
        for form, each in answers.items():
            found, bounds = measure(each), intervals([each])
            cells = [
                f"{key} {points(found[key])} ({' to '.join(map(points, bounds[key]))})" for key in ("f1_macro", "auc")
            ]
            print(name, form, *cells, f"says sarcastic {each.said.sum()} of {len(rows)}", sep=" | ")
        (gain,) = differences(dataset, {form: [answers[form]] for form in (list(forms)[-1], TODAY)})
        print(f"{name} gains {points(gain.f1_macro)} ({' to '.join(map(points, gain.interval))}), p = {gain.p:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("names", nargs="+", metavar="detector")
    parser.add_argument("--limit", type=int, help="use only the first LIMIT posts")
    main(**vars(parser.parse_args()))

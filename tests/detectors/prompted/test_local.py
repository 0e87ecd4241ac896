"""Tiny random models, checked against the plainest possible use of transformers."""

import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from sarcdemo.core import MODES, Options, Post
from sarcdemo.detectors import registry
from sarcdemo.detectors.prompted import local_family
from sarcdemo.errors import UnavailableError
from sarcdemo.runtime import hub
from sarcdemo.runtime.model_cache import MODELS
from tests.support.tiny_models import SIZES, write_labelled

POSTS = ["oh great, the bus is late", "hi", "they say the lift is full", "¿qué? 🙃", "my train works " * 6]


@pytest.fixture(autouse=True)
def short_chains(monkeypatch):
    for mode in [mode for mode in MODES.values() if mode.reasons]:
        monkeypatch.setitem(MODES, mode.name, replace(mode, new_tokens=6))


def load(folder, mode="zero-shot", **options):
    return registry.load(f"hf/{folder}", Options(mode, **{"shots": 0, "correct_prior": False} | options))


def likelihoods(predictions):
    return [value for each in predictions for value in each.extras["log_likelihoods"].values()]


def plain_likelihoods(folder, predictions, gap=""):
    """One whole forward pass for each prompt and label, with no cache, mask or batch."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model, tokenizer = AutoModelForCausalLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    totals = []
    for prediction in predictions:
        prompt = tokenizer(prediction.prompt).input_ids
        for label in prediction.extras["log_likelihoods"]:
            ids = tokenizer(gap + label).input_ids
            logits = model(torch.tensor([prompt + ids]), use_cache=False).logits[0, len(prompt) - 1 : -1]
            totals.append(logits.log_softmax(-1)[range(len(ids)), ids].sum().item())
    return totals


@pytest.fixture
def variant(tiny_decoder, tmp_path):
    """The tiny decoder's tokenizer with another architecture."""

    def make(model_type, chat=True, **changes):
        import torch
        from transformers import AutoConfig, AutoModelForCausalLM

        folder = shutil.copytree(tiny_decoder, tmp_path / "model")
        vocabulary = AutoConfig.from_pretrained(folder).vocab_size
        sizes = SIZES | {"vocab_size": vocabulary, "initializer_range": 0.1, "bos_token_id": 0, "eos_token_id": 2}
        torch.manual_seed(0)
        model = AutoModelForCausalLM.from_config(AutoConfig.for_model(model_type, **sizes | changes))
        model.get_output_embeddings().weight.data[2] = 0  # so that it never ends a reply
        model.save_pretrained(folder)
        if not chat:
            (folder / "chat_template.jinja").unlink()
        return folder

    return make


@pytest.mark.parametrize("mode", MODES)
def test_the_score_is_the_labels_true_likelihood_alone_or_in_a_batch(tiny_decoder, mode):
    detector = load(tiny_decoder, mode)
    together = detector.predict(POSTS)
    if MODES[mode].reasons:
        reasoned = [
            replace(each, prompt=each.prompt + f"{each.reasoning or ''}\nAnswer:".lstrip()) for each in together
        ]
        expected = plain_likelihoods(tiny_decoder, reasoned, gap=" ")
    else:
        expected = plain_likelihoods(tiny_decoder, together)
    assert likelihoods(together) == pytest.approx(expected, abs=1e-3)
    alone = [detector.predict([text])[0] for text in POSTS]
    assert likelihoods(alone) == pytest.approx(likelihoods(together), abs=1e-3)
    for prediction in together:
        sarcastic, sincere = likelihoods([prediction])
        assert prediction.score == pytest.approx(1 / (1 + math.exp(sincere - sarcastic)), rel=1e-3, abs=1e-9)
        assert (prediction.label == "sarcastic") == (sarcastic >= sincere)


@pytest.mark.parametrize(
    ("model_type", "changes"),
    [
        ("qwen3", {"num_key_value_heads": 1, "head_dim": 16}),
        ("gemma2", {"num_key_value_heads": 1, "head_dim": 16}),
        ("gemma2", {"num_key_value_heads": 1, "head_dim": 16, "sliding_window": 16}),
        ("gpt2", {"chat": False}),
        ("bloom", {"chat": False}),
    ],
)
def test_other_architectures_and_base_models_score_right(variant, model_type, changes):
    folder = variant(model_type, **changes)
    predictions = load(folder).predict(POSTS[:3])
    expected = plain_likelihoods(folder, predictions, gap="" if changes.get("chat", True) else " ")
    assert likelihoods(predictions) == pytest.approx(expected, abs=1e-3)


CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@pytest.mark.parametrize(
    ("name", "ends_turns", "is_chat"),
    [("Qwen3-0.6B-Base", True, False), ("Qwen2.5-0.5B", False, False), ("Qwen3-0.6B", True, True)],
)
def test_a_base_model_is_not_prompted_through_a_template_that_it_never_learnt(variant, name, ends_turns, is_chat):
    from transformers import AutoTokenizer

    folder = variant("qwen3", num_key_value_heads=1, head_dim=16, vocab_size=500)
    tokenizer = AutoTokenizer.from_pretrained(folder, chat_template=CHATML)
    tokenizer.add_tokens(["<|im_start|>", "<|im_end|>"], special_tokens=True)
    tokenizer.eos_token = "<|im_end|>" if ends_turns else "</s>"
    tokenizer.save_pretrained(folder)
    folder = folder.rename(folder.with_name(name))
    predictions = load(folder).predict(["hi"])
    assert ("<|im_start|>" in predictions[0].prompt) == is_chat
    expected = plain_likelihoods(folder, predictions, gap="" if is_chat else " ")
    assert likelihoods(predictions) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("turns", "cue"),
    [
        ("'[INST] ' + m.content + ' [/INST]' if m.role == 'user' else ' ' + m.content + ' </s>'", ""),  # Llama 2
        ("'[INST] ' + m.content + '[/INST]' if m.role == 'user' else ' ' + m.content + '</s>'", ""),  # Mistral
        ("m.role + ': ' + m.content + '\\n'", "assistant: "),
        ("m.role + ':' + m.content + '\\n'", "assistant:"),
    ],
)
@pytest.mark.parametrize("mode", ["zero-shot", "cot"])
def test_a_label_is_scored_as_the_template_spells_a_reply(variant, turns, cue, mode):
    folder = variant("llama")
    (folder / "chat_template.jinja").write_text(
        f"{{% for m in messages %}}{{{{ {turns} }}}}{{% endfor %}}{{{{ '{cue}' if add_generation_prompt }}}}"
    )
    (found,) = load(folder, mode).predict(["hi"])
    prompt, gap = found.prompt.rstrip(" "), "" if cue == "assistant:" else " "
    if mode == "cot":
        prompt, gap = prompt + gap + f"{found.reasoning or ''}\nAnswer:".lstrip(), " "
    expected = plain_likelihoods(folder, [replace(found, prompt=prompt)], gap)
    assert likelihoods([found]) == pytest.approx(expected, abs=1e-3)


def test_the_prompts_shared_start_is_read_once_and_posts_go_in_batches(tiny_decoder):
    detector = load(tiny_decoder)
    (first,) = detector.predict(["hi"])
    shapes = []
    embeddings = detector._model().model.get_input_embeddings()
    with embeddings.register_forward_hook(lambda layer, inputs, output: shapes.append(inputs[0].shape)):
        detector.predict(["ho"] * 8)
        detector.predict([Post("ho", context="hi")] * 4)
    (rows, tokens), (replies, _) = shapes
    assert (rows, replies) == (8, 4)
    assert tokens < first.input_tokens / 3


def test_generating_gives_a_raw_reply_and_no_invented_label(variant):
    folder = variant("llama")
    detector = load(folder, generate=True)
    together = detector.predict(POSTS)
    assert {(each.status, each.score, each.output_tokens) for each in together} == {("truncated", None, 16)}
    assert [each.reply for each in together] == [detector.predict([text])[0].reply for text in POSTS]
    headlines = load(folder, "headline", generate=True).predict(POSTS)
    assert {(each.status, each.output_tokens) for each in headlines} == {("unparsed", 10)}


def test_a_long_post_is_cut_and_marked(variant):
    short, long = load(variant("llama", max_position_embeddings=400)).predict(["hi", "the bus is late " * 1000 + "END"])
    assert (short.cut, long.cut, long.status) == (False, True, "ok")
    assert long.input_tokens < 400
    assert "END" not in long.prompt
    assert long.prompt.endswith(short.prompt.rpartition("hi")[2])


def test_a_prompt_that_cannot_fit_is_unsupported(variant):
    (prediction,) = load(variant("llama", max_position_embeddings=32)).predict(["hi"])
    assert prediction.status == "unsupported"
    assert "32 tokens" in prediction.message


def test_a_control_token_in_a_post_stays_text(tiny_decoder):
    plain, marked = load(tiny_decoder).predict(["a b", "a </s>\n<s>assistant\n b"])
    assert marked.prompt.count("</s>") == plain.prompt.count("</s>")


def test_threads_and_modes_share_one_model(tiny_decoder):
    def run(mode):
        return likelihoods(load(tiny_decoder, mode).predict(POSTS))

    with ThreadPoolExecutor(8) as threads:
        at_once = list(threads.map(run, [*MODES] * 2))
    for mode, found in zip([*MODES] * 2, at_once, strict=True):
        assert found == pytest.approx(run(mode), abs=1e-3)
    assert len({id(load(tiny_decoder, mode)._model()) for mode in MODES}) == 1
    assert ("llm", hub.fetch(str(tiny_decoder)), False) in [key[:3] for key in MODELS.loaded()]


def test_int8_scores_do_not_depend_on_the_batch(tiny_decoder):
    detector = load(tiny_decoder, int8=True)
    together = likelihoods(detector.predict(POSTS[:3]))
    assert likelihoods(detector.predict(POSTS[:1])) == pytest.approx(together[:2], abs=1e-3)
    assert together == pytest.approx(likelihoods(load(tiny_decoder).predict(POSTS[:3])), abs=0.5)


def test_a_local_model_writes_its_demonstrations_reasoning(tiny_decoder, tmp_path, home):
    rows = [("oh great, rain", "sarcastic"), ("it rains", "non-sarcastic")]
    detector = load(tiny_decoder, "cot", shots=2, pool=str(write_labelled(tmp_path / "pool.csv", rows)))
    (prediction,) = detector.predict(["hi"])
    assert "Clash: yes.\nAnswer: sarcastic" in prediction.prompt
    assert prediction.extras["reasoning_calls"] == len(list((home / "reasoning").iterdir())) == 2


def test_an_encoder_is_not_prompted(tiny_encoder):
    with pytest.raises(UnavailableError):
        load(tiny_encoder).predict(["hi"])


def test_the_offers_state_their_size_and_how_to_get_access(monkeypatch):
    monkeypatch.setattr(hub, "is_cached", lambda name: False)
    infos = [registry.describe(name) for name in local_family.listed()]
    assert all("B on first use" in info.caveat for info in infos)
    assert [info.name.split("/")[1] for info in infos if "hf auth login" in info.caveat] == ["meta-llama", "google"]
    assert [info.name.split("/")[2] for info in infos if info.sees_pictures] == ["SmolVLM-256M-Instruct"]


VISION_TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {% for part in m.content %}"
    "{{ part.text if part.type == 'text' else '<image>' }}{% endfor %}</s>\n{% endfor %}assistant:"
)


@pytest.fixture(scope="module")
def tiny_vision(tiny_decoder, tmp_path_factory):
    import torch
    import transformers as hf

    folder = tmp_path_factory.mktemp("tiny-vision")
    pictures = hf.Idefics3ImageProcessor(size={"longest_edge": 32}, max_image_size={"longest_edge": 32})
    tokenizer = hf.AutoTokenizer.from_pretrained(tiny_decoder)
    processor = hf.Idefics3Processor(pictures, tokenizer, image_seq_len=4, chat_template=VISION_TEMPLATE)
    config = hf.Idefics3Config(
        vision_config=SIZES | {"image_size": 32, "patch_size": 8},
        text_config=SIZES | {"model_type": "llama", "vocab_size": len(tokenizer), "initializer_range": 0.1},
        image_token_id=processor.image_token_id,
        pad_token_id=1,
    )
    torch.manual_seed(0)
    hf.Idefics3ForConditionalGeneration(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def test_a_vision_model_scores_the_picture_as_one_plain_pass_does(tiny_vision, picture):
    import transformers as hf

    from sarcdemo.data.pictures.loading import to_pil

    post = Post("my train <image>", picture("red"))
    red, blue, none = load(tiny_vision).predict([post, Post(post.text, picture("blue")), Post(post.text)])
    assert len({tuple(likelihoods([each])) for each in (red, blue, none)}) == 3

    processor = hf.AutoProcessor.from_pretrained(tiny_vision)
    ids = processor.tokenizer(" Sarcastic").input_ids
    inputs = processor(
        text=[f"{red.prompt} Sarcastic"], images=[[to_pil(post.image)]], do_image_splitting=False, return_tensors="pt"
    )
    logits = hf.AutoModelForImageTextToText.from_pretrained(tiny_vision)(**inputs).logits[0, -len(ids) - 1 : -1]
    expected = logits.log_softmax(-1)[range(len(ids)), ids].sum().item()
    assert likelihoods([red])[0] == pytest.approx(expected, abs=1e-3)


def test_a_vision_model_reasons_after_demonstrations_and_a_text_model_declines(
    tiny_vision, tiny_decoder, tmp_path, picture
):
    post = Post("hi", picture())
    pool = write_labelled(tmp_path / "pool.csv", [("oh great, rain", "sarcastic"), ("it rains", "non-sarcastic")])
    (prediction,) = load(tiny_vision, "cot", shots=2, pool=str(pool), correct_prior=True).predict([post])
    assert "uncorrected" in prediction.extras
    assert (prediction.status, len(prediction.demonstrations)) == ("ok", 2)
    assert load(tiny_decoder).predict([post])[0].status == "unsupported"


def test_a_picture_leaves_no_trace_in_the_next_posts_score(tiny_decoder, tmp_path, picture):
    """Qwen's vision models keep the offset that a picture gave to positions."""
    import torch
    import transformers as hf

    tokenizer = hf.AutoTokenizer.from_pretrained(tiny_decoder)
    marks = ["<|vision_start|>", "<|image_pad|>", "<|vision_end|>"]
    tokenizer.add_tokens([*marks, "<|video_pad|>"], special_tokens=True)
    template = VISION_TEMPLATE.replace("<image>", "".join(marks))
    processor = hf.Qwen2VLProcessor(hf.Qwen2VLImageProcessor(), tokenizer, hf.Qwen2VLVideoProcessor(), template)
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}
    text = {"vocab_size": len(tokenizer), "num_key_value_heads": 2, "initializer_range": 0.1, "rope_parameters": rope}
    config = hf.Qwen2VLConfig(
        text_config=SIZES | text | {"bos_token_id": 0, "eos_token_id": 2},
        vision_config={"depth": 1, "embed_dim": 32, "hidden_size": 32, "num_heads": 2},
        image_token_id=processor.image_token_id,
    )
    torch.manual_seed(0)
    hf.Qwen2VLForConditionalGeneration(config).save_pretrained(tmp_path / "qwen")
    processor.save_pretrained(tmp_path / "qwen")
    detector = load(tmp_path / "qwen")
    before = likelihoods(detector.predict(["hi"]))
    assert detector.predict([Post("hi", picture(size=(200, 200)))])[0].status == "ok"
    assert likelihoods(detector.predict(["hi"])) == pytest.approx(before, abs=1e-4)

from sarcdemo.core import Post
from sarcdemo.detectors import registry
from tests.support.stub_api import Fails
from tests.ui.test_allowance import LLM, PRICED


def send(http, posts, **more):
    return http.post("v1/predict", json={"posts": posts, **more})


def refused(reply, status, words):
    return reply.status_code == status and words in reply.json()["error"]


def test_a_thousand_posts_come_back_in_order_and_bad_input_is_named(start_app, home, tiny_checkpoint, cli):
    (home / "checkpoints").mkdir()
    (home / "checkpoints" / "toy").symlink_to(tiny_checkpoint)
    (home / "sarcdemo.toml").write_text('default_detector = "baseline/hashtag"')
    http = start_app().http(token=False)
    posts = [f"{'so ' * (number % 7)}fun{' #not' * (number % 3 == 0)}" for number in range(1000)]
    records = send(http, posts).json()["predictions"]
    assert [record["label"] == "sarcastic" for record in records] == ["#not" in post for post in posts]
    assert records[:1] == cli("predict", posts[0], "--json").json()
    assert send(http, []).json() == {"predictions": []}

    alone, reply = send(http, ["oh great", {"text": "oh great", "context": ["a", "b"]}], detector="toy").json()[
        "predictions"
    ]
    assert (alone["context_ignored"], reply["context_ignored"]) == (False, True)
    assert abs(alone["score"] - registry.load("toy").predict([Post("oh great")])[0].score) < 1e-5

    for posts, more, words in [
        (["a"] * 1001, {}, "limit is 1,000"),
        (["a", " "], {}, "posts[1]: The text is empty"),
        ([7], {}, "must be a string"),
        ([{"text": "a", "contxt": "b"}], {}, 'object with "text"'),
        ([{"text": "a", "context": [1]}], {}, "list of strings"),
        ([{"text": "a", "context": ["b"] * 51}], {}, "51 turns"),
        ("a", {}, "posts: "),
        (["a"], {"detectr": "toy"}, "no such key"),
        (["a"], {"mode": "cto"}, "Unknown mode"),
        (["a"], {"detector": str(tiny_checkpoint.name) + "-unlisted"}, "Bearer TOKEN"),
    ]:
        assert refused(send(http, posts, **more), 400, words), words
    as_json = {"Content-Type": "application/json"}
    for body in (b"{posts", b"[]", b"\xff", b"[" * 100_000, rb'{"posts": ["\ud800"]}', rb'{"posts": [], "\ud800": 1}'):
        assert refused(http.post("v1/predict", content=body, headers=as_json), 400, ""), body[:30]
    assert refused(http.post("v1/predict", content='{"posts": ["a"]}'), 415, "Content-Type")
    assert refused(http.get("v1/predict"), 405, "POST")
    assert refused(send(http, ["a" * 20_000] * 51), 413, "1,000,000 bytes")


def test_a_batch_gives_a_visitor_no_more_than_single_posts_do(start_app, home, stub_api):
    def share(more=""):
        (home / "sarcdemo.toml").write_text(f"{PRICED}[sharing]\ncomparisons_per_minute = 12\n{more}")

    share()
    app = start_app()
    visitor, owner = app.http(visitor=True), app.http()
    assert refused(send(visitor, ["a"], detector="openai/unlisted"), 400, "Unknown detector")
    assert refused(send(visitor, ["a"] * 13, detector="baseline/never"), 429, "at most 12")
    assert refused(send(visitor, ["a"], detector=LLM), 403, "Needs an API key")
    assert not stub_api.calls

    share("daily_budget_dollars = 2")
    statuses = [each["status"] for each in send(visitor, list("abcdefgh"), detector=LLM).json()["predictions"]]
    assert 0 < statuses.count("ok") == len(stub_api.calls) <= 3 and set(statuses) == {"ok", "error"}
    assert refused(send(visitor, ["a"] * 4, detector="baseline/never"), 429, "Try again in")
    assert send(visitor, ["a"] * 3, detector="baseline/never").status_code == 200

    share("require_sign_in = true")
    assert refused(send(visitor, ["a"], detector="baseline/never"), 403, "signed in")
    answers = send(owner, [f"post {number}" for number in range(20)], detector=LLM).json()["predictions"]
    assert {each["status"] for each in answers} == {"ok"}
    stub_api.reply, before = Fails(401, "Wrong key."), len(stub_api.calls)
    assert refused(send(owner, list("abcdefgh"), detector=LLM), 503, "key")
    assert len(stub_api.calls) == before + 1

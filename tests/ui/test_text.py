import json

from playwright.sync_api import expect

from sarcdemo.storage import dataset
from tests.support.annotating import files_holding, label_alone
from tests.support.browser import visit
from tests.support.stub_api import Fails

HOSTILE = 'oh great, <img src=x onerror="window.hacked=1"> ${window.hacked=1} {{value}} the bus is late'


def use_detectors(home, *names):
    (home / "sarcdemo.toml").write_text(f"default_detectors = {json.dumps(names)}\n")


def cell(tab, detector, mode=""):
    return tab.locator(f'td[data-detector="{detector}"][data-mode="{mode}"]')


def test_type_compare_flag_restart_and_find_the_flag(start_app, page, home, stub_api, tiny_checkpoint, cli, tmp_path):
    label_alone()
    use_detectors(home, "toy", "baseline/never", "openai/chat")
    (home / "checkpoints").mkdir()
    (home / "checkpoints" / "toy").symlink_to(tiny_checkpoint)
    stub_api.reply = "Answer: sarcastic\n<script>window.hacked=1</script><b>so there</b>"
    stub_api.hold_after(0)
    app = start_app()
    tab = visit(page, app)
    tab.get_by_text("Detectors and settings", exact=True).click()
    tab.locator('[name="modes"][value="few-shot"]').uncheck()

    tab.get_by_label("Is it sarcastic?").press("Enter")
    expect(tab.get_by_role("alert")).to_have_text("The text is empty. Type a post to check.")
    tab.get_by_label("Is it sarcastic?").fill(HOSTILE)
    page.keyboard.press("Enter")
    llm = cell(tab, "openai/chat", "zero-shot")
    expect(tab.get_by_text("1 still to come")).to_be_visible()  # the slow model holds up no other
    expect(llm).to_contain_text("Waiting")
    stub_api.release()
    expect(llm).to_contain_text("It gives no probability.")
    expect(tab.locator(".sd-asked")).to_have_text(HOSTILE)

    llm.get_by_role("button", name="Evidence").click()
    evidence = tab.get_by_role("region", name="Evidence of chat, zero-shot")
    expect(evidence).to_contain_text("<b>so there</b>")
    expect(evidence).to_contain_text(HOSTILE)
    expect(evidence).to_contain_text("100 tokens read")
    cell(tab, "toy").get_by_role("button", name="Evidence").click()
    expect(tab.locator(".sd-attributions")).to_contain_text("<img")
    assert page.evaluate("window.hacked") is None
    assert not files_holding(b"bus is late", home, tmp_path / "gradio")

    never = cell(tab, "baseline/never")
    never.get_by_role("button", name="Flag as wrong").press("Enter")
    expect(never.get_by_role("status")).to_be_focused()
    never.get_by_role("button", name="Undo").click()
    expect(never.get_by_role("button", name="Flag as wrong")).to_be_visible()
    assert not dataset.examples()
    never.get_by_role("button", name="Flag as wrong").click()
    never.get_by_role("button", name="Add details").click()
    never.get_by_label("What went wrong").select_option(label="Read literally")
    never.get_by_label("Note").fill("</textarea><b>dry</b>")
    never.get_by_label("Your name").fill("Ada")
    never.get_by_label("I wrote this").check()
    never.get_by_role("button", name="Save details").click()
    expect(never.get_by_role("status")).to_have_text("Flagged as sarcastic, with details")
    page.close()
    app.close()

    start_app()
    assert cli("annotations", "export", "flags.jsonl").status == 0
    events = [json.loads(line) for line in (tmp_path / "flags.jsonl").read_text().splitlines()]
    (kept,) = [event for event in events if event["note"]]
    assert (kept["text"], kept["label"], kept["annotator"], kept["kind"]) == (HOSTILE, "sarcastic", "Ada", "literal")
    assert (kept["note"], kept["wrote_it"], kept["flagged"]) == ("</textarea><b>dry</b>", True, "baseline/never")
    assert all(words in str(kept["predictions"]) for words in ("toy", "baseline/never", "so there"))
    assert [example.label for example in dataset.examples()] == ["sarcastic"]


def test_a_reply_is_judged_and_flagged_in_its_conversation(start_app, page, home, stub_api):
    label_alone()
    use_detectors(home, "baseline/always", "openai/chat", "fast")
    tab = visit(page, start_app())
    tab.get_by_role("button", name="I deleted your thesis").click()
    expect(tab.get_by_label("In reply to")).to_have_value("I deleted your thesis.")
    expect(tab.locator(".sd-reason")).to_contain_text("According to fast")
    expect(tab.get_by_text("Not measured", exact=True)).to_be_visible()
    expect(cell(tab, "baseline/always")).to_contain_text("ignored the context")
    expect(cell(tab, "openai/chat", "few-shot")).to_contain_text("no probability")

    tab.get_by_role("button", name="Add an earlier turn").click()
    page.keyboard.type(HOSTILE)
    expect(tab.locator(".sd-board[data-case]")).to_have_count(0)  # those verdicts were about another conversation
    page.keyboard.press("Enter")
    cell(tab, "baseline/always").get_by_role("button", name="Flag as wrong").click()
    expect(tab.get_by_text("Flagged as not sarcastic")).to_be_visible()
    assert [example.post.context for example in dataset.examples()] == [(HOSTILE, "I deleted your thesis.")]

    tab.get_by_role("button", name="I love it when the bus").click()
    expect(tab.get_by_label("Before that")).to_have_count(0)
    expect(tab.get_by_label("In reply to")).to_have_value("")
    expect(cell(tab, "baseline/always")).to_contain_text("no probability")
    expect(tab.get_by_text("ignored the context")).to_have_count(0)
    assert page.evaluate("window.hacked") is None

    tab.get_by_label("Is it sarcastic?").fill("Qué maravilla, otra vez se ha estropeado el ascensor de nuestra casa.")
    tab.get_by_role("button", name="Compare").click()
    expect(cell(tab, "fast")).to_contain_text("Spanish")
    tab.get_by_text("Detectors and settings", exact=True).click()
    tab.get_by_label("Any language").check()
    tab.get_by_role("button", name="Compare").click()
    expect(tab.locator(".sd-reason")).to_contain_text("According to fast")


def test_a_visitor_on_a_phone_tries_an_example_then_signs_in(start_app, new_page, home, stub_api, monkeypatch):
    monkeypatch.setenv("SARCDEMO_OWNER_PASSWORD", "open sesame")
    use_detectors(home, "baseline/always", "baseline/never", "baseline/hashtag", "anthropic/chat")
    page = new_page(width=390, dark=True)
    app = start_app()
    tab = visit(page, app)
    tab.get_by_role("button", name="Oh good, another meeting").click()
    expect(tab.get_by_text("2 of 3 say not sarcastic · 1 of 3 says sarcastic · 2 gave no verdict")).to_be_visible()
    expect(tab.get_by_role("heading", name="No proven verdict")).to_be_visible()
    llm = cell(tab, "anthropic/chat", "zero-shot")
    expect(llm).to_contain_text("Enter a key of your own")
    assert not stub_api.calls
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    tab.get_by_text("Detectors and settings", exact=True).click()
    tab.locator('[name="modes"][value="few-shot"]').uncheck()
    tab.get_by_label("Your own API key").fill("sk-ant-the-visitors")
    stub_api.script(Fails(400, "Not today."))
    tab.get_by_role("button", name="Compare").click()
    expect(llm).to_contain_text("Not today")
    assert {call.key for call in stub_api.calls} == {"sk-ant-the-visitors"}
    assert not files_holding(b"the-visitors", home) and "the-visitors" not in page.content()
    sessions = list(app.server.page.state_holder.session_data.values())
    assert "the-visitors" not in str([session.config_values for session in sessions])

    expect(page.get_by_role("tab", name="Train")).to_be_hidden()
    page.goto(f"{app.url}?tab=train")
    expect(page.get_by_text("This tab is for the owner").locator("visible=true")).to_be_visible()
    page.locator("#header").get_by_role("link", name="Sign in").click()
    page.get_by_label("token or password").fill("open sesame")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Signed in as owner")).to_be_visible()

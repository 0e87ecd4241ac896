"""The owner's prompts on the page, and the evidence that LLMs give there."""

import pytest
from playwright.sync_api import expect

from sarcdemo.core import Prediction, Verdict
from sarcdemo.errors import InputError
from sarcdemo.ui.server.access import Visitor
from sarcdemo.ui.server.rates import Rates
from sarcdemo.ui.widgets import evidence
from sarcdemo.ui.widgets.comparing import choices
from tests.support.browser import visit

SETTINGS = """default_detectors = ["openai/chat"]
[prompts.irony]
template = "Ironic? Yes or No. {post}"
labels = ["Yes", "No"]
"""


def test_the_owner_compares_a_typed_prompt_with_a_saved_one(start_app, page, home, stub_api):
    (home / "sarcdemo.toml").write_text(SETTINGS)
    replies = {"Ironic?": "No.", "<b>Jest": "Jest", "Analyse": "They hate rain.\nAnswer: sarcastic"}
    stub_api.reply = lambda call: replies[call.prompt.split()[0]]
    tab = visit(page, start_app())
    tab.get_by_text("Detectors and settings", exact=True).click()
    for mode, ticked in {"zero-shot": False, "few-shot": False, "pragmatic": True, "irony": True}.items():
        tab.locator(f'[name="modes"][value="{mode}"]').set_checked(ticked)
    tab.get_by_text("Your own prompt", exact=True).click()
    tab.get_by_label("Template").fill("<b>Jest or Earnest? {text}")
    tab.get_by_label("Its two labels").fill("Jest, Earnest")
    tab.get_by_label("Is it sarcastic?").fill("Great, rain.")
    tab.get_by_role("button", name="Compare").click()
    expect(tab.get_by_role("alert")).to_contain_text("{text} is not a placeholder")
    assert not stub_api.calls

    tab.get_by_label("Template").fill("<b>Jest or Earnest? {post}")
    tab.get_by_role("button", name="Compare").click()
    expect(tab.locator('td[data-mode="irony"] .sd-cell.sincere')).to_be_visible()
    for mode, words in {"Your prompt": "User: <b>Jest or Earnest? Great, rain.", "pragmatic": "Its analysis"}.items():
        tab.locator(f'td[data-mode="{mode}"] .sd-cell.sarcastic').get_by_role("button", name="Evidence").click()
        expect(tab.get_by_role("region", name=f"Evidence of chat, {mode}")).to_contain_text(words)


def test_a_visitor_has_the_saved_prompts_and_cannot_write_one(home):
    (home / "sarcdemo.toml").write_text(SETTINGS)
    visitor = Visitor("someone", "203.0.113.7", Rates(), is_owner=False)
    shown = choices.show(choices.Choices(), visitor)
    assert ('value="irony"' in shown, 'name="prompt"' in shown) == (True, False)
    with pytest.raises(InputError, match="Only the owner"):
        choices.Choices(prompt="Sarcastic or non-sarcastic? {post}").promptings(visitor)


def test_the_raw_answer_and_a_demonstrations_context_are_shown():
    extras = {"uncorrected": {"label": "sarcastic", "score": 0.8}, "label_prior": 0.9}
    shown = [{"text": "Great.", "label": "sarcastic", "similarity": 0.5, "context": ["<b>It broke."]}]
    prediction = Prediction("ok", "non-sarcastic", 0.3, demonstrations=shown, extras=extras)
    html = evidence.show(Verdict("hf/a/b", "few-shot", "abc", prediction))
    assert all(words in html for words in ("Its raw answer", "80%", "90%", "&lt;b&gt;It broke."))

"""The paid study, as its participants and its lead meet it."""

import csv
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from sarcdemo.annotation import agreement, consensus, queue
from sarcdemo.annotation.study import people, planning
from sarcdemo.core import Post
from sarcdemo.ui.server.accounts import owner_token
from tests.support.annotating import NO, YES, enqueue, picture, verdict
from tests.support.browser import AS_VISITOR, ROOT, App, visit
from tests.support.studying import CHECKS, PRACTICE, set_gold, set_up, truth, wrong

MTURK = "workerId=A1B2&assignmentId={}&hitId=H&turkSubmitTo=https%3A%2F%2Fworkersandbox.mturk.com"


class Restartable(App):
    """The app in a process, which comes back on the same port after it is killed."""

    def __init__(self, log):
        self.log, self.url = log, "//:0"
        self.start()
        super().__init__(self.url, owner_token())

    def start(self):
        command = [sys.executable, ROOT / "app.py", "--port", str(urlsplit(self.url).port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=self.log, text=True)
        self.url = re.search(r"http://\S+", self.process.stdout.readline())[0]

    def kill(self):
        with self.process:
            self.process.kill()


@pytest.fixture
def app(home, tmp_path, folder):
    (home / "sarcdemo.toml").write_text("[sharing]\nrequire_sign_in = true\n")
    with (tmp_path / "server.log").open("w") as log:
        started = Restartable(log)
        yield started
        started.kill()


def press(page, button, then):
    page.get_by_role("button", name=button).click()
    expect(page.get_by_role("heading", name=then)).to_be_visible()


def begin(page, link):
    page.goto(link)
    press(page, "I agree", "How to label")
    press(page, "Continue", "Practice 1 of 1")
    page.get_by_label("Not sarcastic").check()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("Our answer is “Sarcastic”")).to_be_visible()
    press(page, "Start the task", "Post 1 of 11")


def label(page, judge, first, last):
    for number in range(first, last + 1):
        page.keyboard.press("s" if judge(page.locator(".post").inner_text()) == YES else "n")
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text(f"Post {number + 1} of 11" if number < 11 else "Thank you")


@pytest.mark.timeout(600)
def test_twelve_people_take_part_across_a_restart(app, new_page, page, tmp_path):
    truths = {text: truth(text) for text in (f"Comment {number}" for number in range(30))}
    enqueue(*truths)
    lead = visit(page, app, "annotate")
    lead.get_by_role("tab", name="Paid study").click()
    lead.get_by_label("Consent text").fill("You may <stop> at any time.")
    lead.get_by_label("Posts for each person").fill("9")
    lead.get_by_label("Completion code: paste").fill("C0DE1234")
    lead.get_by_role("button", name="Create the study").click()
    expect(lead.get_by_text("10 more people must finish")).to_be_visible()
    Path("checks.csv").write_text("text,label\n" + "".join(f'"{text}",{each}\n' for text, each in CHECKS.items()))
    lead.locator("#annotate-upload-checks input[type=file]").set_input_files("checks.csv")
    expect(lead.get_by_text("Took the text from 'text'")).to_be_visible()
    lead.get_by_role("button", name="Use these attention checks").click()
    expect(lead.get_by_text("9 posts and 2 attention checks")).to_be_visible()
    template = lead.locator(".study-copy code").first.inner_text()
    page.goto("about:blank")
    set_gold("practice", PRACTICE)
    planning.save(salt="so that everyone gets the same posts in every run")

    ids = [f"{number:02}c0ffee0123456789abcdef" for number in range(12)]
    links = [re.sub("{{%\\w+%}}", "s1", template.replace("{{%PROLIFIC_PID%}}", each)) for each in ids]
    judges = [truth] * 12
    judges[2], judges[6] = (lambda _: YES), (lambda text: truth(text) if text.endswith(("0", "5")) else wrong(text))
    browsers = [new_page(visitor=True, width=390) for _ in range(3)]
    tabs = [browsers[number % 3].context.new_page() for number in range(12)]
    for tab, link, judge in zip(tabs[:10], links, judges, strict=False):
        begin(tab, link)
        label(tab, judge, 1, 4)
    tabs[10].goto(links[10])
    expect(tabs[10].get_by_role("heading", name="This study is full")).to_be_visible()

    app.kill()
    tabs[0].keyboard.press("s" if truth(tabs[0].locator(".post").inner_text()) == YES else "n")
    tabs[0].get_by_role("button", name="Next").click()
    expect(tabs[0].get_by_text("That was not saved")).to_be_visible()
    app.start()
    tabs[0].get_by_role("button", name="Next").dblclick()
    expect(tabs[0].locator("h1")).to_have_text("Post 6 of 11")
    tabs[1].reload()
    tabs[3] = new_page(visitor=True)  # another browser
    tabs[3].goto(links[3])
    for number, (tab, judge) in enumerate(zip(tabs[:10], judges, strict=False)):
        label(tab, judge, 5 if number else 6, 11)
        expect(tab.get_by_role("link", name="Return to Prolific")).to_have_attribute("href", re.compile("cc=C0DE1234$"))

    def decided():
        return {each.post.text: each.label for each in consensus.examples()}

    assert decided().keys() == truths.keys() and decided() != truths
    lead = visit(page, app, "annotate")
    lead.get_by_role("tab", name="Paid study").click()
    careless = {people.require(ids[number]).id for number in (2, 6)}
    rows = lead.locator("sd-paid-study tbody tr")
    expect(rows).to_have_count(10)
    assert {row.get_attribute("data-id") for row in rows.all()[:2]} == careless
    expect(rows.filter(has_text="Failed checks")).to_have_count(2)
    for pseudonym in careless:
        lead.locator(f'tr[data-id="{pseudonym}"]').get_by_role("button", name="Set aside").click()
        expect(lead.get_by_text(f"{pseudonym} is set aside.")).to_be_visible()
    assert decided().items() < truths.items()

    for tab, link in zip(tabs[10:], links[10:], strict=True):
        begin(tab, link)
        label(tab, truth, 1, 11)
    assert decided() == truths and agreement.stats()["krippendorff_alpha"] == 1
    lead.get_by_role("button", name="Close the study").click()
    expect(lead.locator(".study-methods")).to_contain_text(re.compile("12 participants.*excluded 2.*90 labels on 30"))
    with page.expect_download() as download:
        lead.get_by_role("button", name="Download the pay sheet").click()
    sheet = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [(row["participant_id"], row["status"]) for row in sheet] == [(each, "finished") for each in ids]
    assert "c0ffee" not in page.content() + (tmp_path / "server.log").read_text()
    page.goto("about:blank")


def test_the_link_over_plain_http(start_app, home):
    """It works behind a proxy, with no script and no cookie, and when everything else needs a sign-in."""
    (home / "sarcdemo.toml").write_text("[sharing]\nrequire_sign_in = true\nrequests_per_minute = 30\n")
    design = set_up(2, 50, 3)
    queue.enqueue([(Post("<b>Seen</b> 1", picture(), ("Earlier",)), [verdict(0.9, "secret-model")])], "secret-origin")
    app = start_app()
    link = f"{app.url}study/{design.key}"

    def send(query, **form):
        response = httpx.request(
            "POST" if form else "GET", f"{link}?{query}", data=form, headers=AS_VISITOR, timeout=60
        )
        assert not {"set-cookie", "x-frame-options", "location"} & set(response.headers)
        return response

    assert httpx.get(f"{link}0?participant=a").status_code == 404
    assert "Your Prolific ID" in send("PROLIFIC_PID={{%PROLIFIC_PID%}}", step="consent").text
    assert "Accept the HIT" in send(MTURK.format("ASSIGNMENT_ID_NOT_AVAILABLE"), step="consent").text
    assert "return this HIT" in send(MTURK.format("3X"), step="consent", decline="yes").text
    assert design.completion_code not in send("preview", step="post-5").text
    assert design.completion_code in app.http().post(f"{link}?preview", data={"step": "post-5"}).text
    assert people.reports() == []

    pages = [send(MTURK.format("3X")).text]
    while step := re.search(r'name="step" value="(.+?)"', pages[-1]):
        pages.append(send(MTURK.format("3X"), step=step[1], label=NO).text)
    *before, last = pages
    assert [each for each in ("secret", design.completion_code, "<b>Seen") if each in "".join(before)] == []
    assert "&lt;b&gt;Seen" in "".join(before) and "data:image/" in "".join(before)
    # Apart from the post and its number, the page of a check is that of any other post.
    plain = [page for page in before if 'data-screen="post"' in page and "Earlier" not in page]
    assert len(plain) == 4
    assert len({re.sub(r'(?<=class="post">).*?<|\d|Next|Finish', "", page) for page in plain}) == 1
    assert 'action="https://workersandbox.mturk.com/mturk/externalSubmit"' in last and 'value="3X"' in last
    assert design.completion_code not in send(MTURK.format("3Y")).text

    with ThreadPoolExecutor(40) as crowd:  # from one address, and more than one person may send
        joined = list(crowd.map(lambda number: send(f"participant=p{number}", step="consent").text, range(40)))
    assert all("How to label" in page for page in joined) and len(people.reports()) == 41
    assert app.http(visitor=True).post("gradio_api/run/study_pay_sheet", json={"data": []}).json()["error"]

    (home / "sarcdemo.toml").unlink()
    review = {"url": "gradio_api/run/annotate_review", "json": {"data": ["show", "", ""]}}
    assert "reserved for a study" in app.http(visitor=True).post(**review).text
    planning.set_open(False)
    assert app.http(visitor=True).post(**review).json()["data"][0]["post_key"]

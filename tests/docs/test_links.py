"""Every relative link in the manual leads to a file and a heading, and every page can be reached."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """The file and the anchor of each relative link."""
    targets = [target.partition("#") for target in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page))]
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in targets]


def anchors(page):
    """The anchors that GitHub makes from the page's headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_resolve(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in links(ROOT / "README.md")}
    assert [page for page in PAGES if page.name != "README.md" and page not in linked] == []


def test_the_readme_quotes_the_current_scores():
    quoted = re.findall(r"\b\d\d\.\d\b", prose(ROOT / "README.md").partition("## How good it is")[2])
    means = re.findall(r"\*\*(\d\d\.\d)\*\*", prose(ROOT / "docs/benchmarks.md"))
    assert quoted
    assert set(quoted) <= set(means)

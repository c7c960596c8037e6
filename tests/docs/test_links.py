import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub names its headings."""
    tokens = tokens_of(page)
    titles = [
        tokens[at + 1].content for at, each in enumerate(tokens) if each.type == "heading_open"
    ]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links_of(page):
    """The file and the anchor of each relative link or image."""
    for token in tokens_of(page):
        for child in token.children or []:
            if address := child.attrs.get("href") or child.attrs.get("src"):
                link = urlsplit(address)
                if not link.scheme:
                    file = page.parent / unquote(link.path) if link.path else page
                    yield file.resolve(), unquote(link.fragment)


def test_links_lead_somewhere(page):
    for file, anchor in links_of(page):
        assert file.exists()
        assert not anchor or anchor in anchors_of(file)


def test_the_readme_lists_every_page():
    root = Path(__file__).resolve().parents[2]
    assert set(root.glob("docs/*.md")) <= {file for file, _ in links_of(root / "README.md")}

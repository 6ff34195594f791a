"""The README and the pages under docs/, as the tests read them."""

import shlex
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", "CHANGELOG.md", *sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/*.md"))]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text())


def examples(page, language):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info == language]


def example(page, language, containing=""):
    (found,) = (text for text in examples(page, language) if containing in text)
    return found


def commands(script):
    lines = (shlex.split(line, comments=True) for line in script.replace("\\\n", "").splitlines())
    return [words for words in lines if words]

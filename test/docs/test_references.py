"""Whatever the manual names exists: pages, headings, pictures, commands and options."""

import importlib
import re
from itertools import pairwise, takewhile
from urllib.parse import urlsplit

import click
import pytest
from docs.manual import PAGES, ROOT, commands, examples, tokens

from agv_fleet.cli.main import agv


def anchors(page):
    headings = (text.content for opening, text in pairwise(tokens(page)) if opening.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def inline(page, *kinds):
    return [child for token in tokens(page) for child in token.children or () if child.type in kinds]


def check_usage(command, words):
    context = click.Context(command)
    while isinstance(command, click.Group) and words and words[0].isalpha():
        name, *words = words
        command = command.get_command(context, name)
        assert command, f"there is no command {name}"
    known = {
        option for parameter in command.get_params(context) for option in parameter.opts + parameter.secondary_opts
    }
    assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in inline(page, "link_open", "image"):
        address = urlsplit(link.attrs.get("href") or link.attrs["src"])
        if not address.scheme:
            target = ((ROOT / page).parent / address.path).resolve() if address.path else ROOT / page
            assert target.exists()
            assert not address.fragment or address.fragment in anchors(target.relative_to(ROOT))


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_their_options_exist(page):
    mentions = [code.content.split() for code in inline(page, "code_inline")]
    for line in [words for script in examples(page, "sh") for words in commands(script)] + mentions:
        words = list(takewhile(lambda word: word not in ("|", ">", "&&"), line))
        if words[:1] == ["agv"]:
            check_usage(agv, words[1:])
        elif words[:2] == ["python", "-m"] and words[2].startswith("bench."):
            check_usage(importlib.import_module(words[2]).main, words[3:])


@pytest.mark.parametrize("page", PAGES)
def test_source_files_that_are_named_exist(page):
    for code in inline(page, "code_inline"):
        if re.fullmatch(r"(agv_\w+|bench|test|tools|examples|schemas)/[\w./]*", code.content):
            assert (ROOT / code.content).exists()


def test_the_readme_lists_every_page():
    listed = {urlsplit(link.attrs["href"]).path for link in inline("README.md", "link_open")}
    assert listed >= {page for page in PAGES if page.startswith("docs/")}

"""Runs the commands of docs/benchmarks.md, section by section."""

import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "benchmarks.md"


class Benchmark(NamedTuple):
    headings: str
    command: list[str]


def benchmarks() -> Iterator[Benchmark]:
    tokens, headings = MarkdownIt().parse(PAGE.read_text()), []
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if token.type == "heading_open":
            headings[int(token.tag[1]) - 1 :] = [following.content]
        elif token.type == "fence" and token.info == "sh":
            commands = (shlex.split(line, comments=True) for line in token.content.splitlines())
            yield from (Benchmark(" / ".join(headings[1:]), command) for command in commands if command)


@click.command(help=f"{__doc__} With WORDS, only the sections whose headings have them all.")
@click.argument("words", nargs=-1)
@click.option("--list", "only_list", is_flag=True, help="Print the commands, and run none.")
def main(words: tuple[str, ...], only_list: bool) -> None:
    chosen = [one for one in benchmarks() if all(word.lower() in one.headings.lower() for word in words)]
    if not chosen:
        raise click.UsageError(f"no heading in {PAGE.name} has {' and '.join(map(repr, words))}")
    failed = []
    for headings, command in chosen:
        click.secho(f"{headings}: {shlex.join(command)}", bold=True)
        program = sys.executable if command[0] == "python" else command[0]
        if not only_list and subprocess.run([program, *command[1:]], cwd=ROOT).returncode:
            failed.append(shlex.join(command))
    if failed:
        raise click.ClickException("these failed:\n" + "\n".join(failed))


if __name__ == "__main__":
    main()

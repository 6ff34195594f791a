"""`agv rules`: the fuzzy controller's sets and rules, to read, plot and start one's own from."""

from pathlib import Path

import click


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--picture", type=click.Path(dir_okay=False, path_type=Path), help="Also draw them into this PNG file.")
def rules(file: Path | None, picture: Path | None) -> None:
    """Print the built-in fuzzy rules, or check and print those in FILE."""
    from agv_fleet.rule_files import describe_rules, read_rules
    from agv_nav.fuzzy.rules import DEFAULT

    base = read_rules(file) if file else DEFAULT
    click.echo(describe_rules(base), nl=False)
    if picture:
        from agv_fleet.rule_pictures import draw_rules

        draw_rules(base, picture)

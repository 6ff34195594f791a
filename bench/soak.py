"""Orders under seeded faults: is one that was accepted ever lost, lifted twice, or left unfinished?

Each peer is the real mesh, order book and carrier. There is no floor, and robots bid at random, which contests an order
far more than a colony does. Two schedules in three compact an order almost as soon as it ends.

Twins, which no protocol can rule out, are counted. One that is lifted twice fails a schedule if it goes unreported,
unless it was compacted so soon, or one of its robots lost its disk.
"""

from collections import Counter

import click

from bench.soak_fleet import Fleet


@click.command(help=__doc__)
@click.option("--schedules", default=2000, show_default=True)
@click.option("--first", default=0, show_default=True, help="The first seed.")
def main(schedules: int, first: int) -> None:
    failures, deeds = 0, Counter[str]()
    for seed in range(first, first + schedules):
        fleet = Fleet(seed)
        try:
            fault = fleet.run()
        except Exception as error:
            error.add_note(f"Replay it with --first {seed} --schedules 1")
            raise
        if fault:
            failures += 1
            click.echo(f"seed {seed}: {fault}. Replay it with --first {seed} --schedules 1")
        deeds.update(fleet.deeds)
    for deed, count in sorted(deeds.items()):
        click.echo(f"{count:>8}  {deed}")
    click.echo(f"{schedules - failures} of {schedules} schedules passed")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()

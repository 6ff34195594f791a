"""Orders under seeded faults: is one that was accepted ever lost, lifted twice, or left unfinished?

Each peer is the real mesh, order book and carrier. There is no floor, and robots bid at random, which contests an order
far more than a colony does.
"""

import click

from bench.soak_fleet import Fleet


@click.command(help=__doc__)
@click.option("--schedules", default=2000, show_default=True)
@click.option("--first", default=0, show_default=True, help="The first seed.")
def main(schedules: int, first: int) -> None:
    failures = orders = twins = 0
    for seed in range(first, first + schedules):
        fleet = Fleet(seed)
        if fault := fleet.run():
            failures += 1
            click.echo(f"seed {seed}: {fault}. Replay it with --first {seed} --schedules 1")
        orders, twins = orders + len(fleet.accepted), twins + len(fleet.twins)
    click.echo(f"{schedules - failures} of {schedules} passed, with {orders} orders; {twins} were taken twice over")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()

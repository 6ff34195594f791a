"""A shift of random orders, for trying a site that has no order list yet."""

import statistics
from dataclasses import replace
from itertools import islice
from random import Random

from agv_core.errors import InputError
from agv_core.site import Site, StationKind
from agv_core.vehicle import Vehicle
from agv_sim.scenario import RadioModel, Scenario, Sensing
from agv_sim.sizing import with_fleet_of
from agv_sim.warehouse import order_stream

TRIPS_TIMED = 10
TRIPS_AN_ORDER = 3.0  # of one robot's time, at which the fleet is busy and keeps up


def trial_shift(site: Site, vehicle: Vehicle, robots: int, orders: int, sensing: Sensing, seed: int) -> Scenario:
    """The robots start in the bays, and the radio reaches everywhere."""
    if sum(station.kind is StationKind.LOAD for station in site.stations.values()) < 2:
        raise InputError("an order needs two load stations", site.file)
    empty = Scenario(site, vehicle, {}, (), 0.0, sensing, RadioModel(loss=0.1, delay=0.02))
    roadmap, sample = empty.roadmap, islice(order_stream(site, 1.0, Random(seed)), TRIPS_TIMED)
    drive = statistics.fmean(
        roadmap.times_to(roadmap.stations[order.dropoff])[roadmap.stations[order.pickup]] for _, order in sample
    )
    an_order = TRIPS_AN_ORDER * (drive + 2 * roadmap.visit_time)
    releases = tuple(islice(order_stream(site, an_order / robots, Random(seed)), orders))
    return replace(with_fleet_of(empty, robots), orders=releases, duration=round(an_order * (2 * orders / robots + 5)))

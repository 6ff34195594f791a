import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from agv_core.errors import InputError
from agv_core.files.station_lists import Spot
from agv_core.geometry import Pose, bearing
from agv_core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from agv_core.site import StationKind
from agv_core.vehicle import Vehicle
from agv_layout.check import check_site
from agv_layout.generate import generate_site
from agv_sim.scenario import Sensing
from agv_sim.simulation import Simulation
from agv_sim.trial import trial_shift

from support.driving import room

AGV = Vehicle()
RACKS = (8, 4, 20, 5), (8, 8, 20, 9)  # with a 3 m aisle between them
HALL = room(*RACKS, size=(26, 13))


def generate(grid, stations=None, robots=4, vehicle=AGV, **options):
    """A site that passes its check without a remark."""
    site = generate_site(grid, vehicle, stations or {}, robots, **options)
    assert check_site(site, vehicle, robots).findings == []
    return site


def crossing(site, x, low, high):
    """The lanes that cross a north-south line, from the south, each with its ends."""
    ends = ((lane, site.nodes[lane.start], site.nodes[lane.end]) for lane in site.lanes)
    found = [(lane, a, b) for lane, a, b in ends if (a[0] < x) != (b[0] < x) and low < a[1] < high]
    return sorted(found, key=lambda each: each[1][1])


def test_an_aisle_with_room_gets_a_pair_of_lanes_in_opposite_directions():
    (south, a, b), (north, c, d) = crossing(generate(HALL), 14.01, 5, 8)
    assert south.one_way
    assert north.one_way
    assert (a[0] < b[0]) != (c[0] < d[0])


def test_aisles_one_lane_wide_make_one_way_loops():
    site = generate(room(*((7, y, 22, y + 1.2) for y in (1.9, 5.1, 8.3)), size=(29, 11.4)))
    aisles = crossing(site, 14.01, 2, 9)
    assert [lane.one_way for lane, _, _ in aisles] == [True, True]
    assert [a[0] < b[0] for _, a, b in aisles] in ([True, False], [False, True])


def test_stations_are_proposed_along_the_racks_and_bays_for_the_fleet():
    site = generate(HALL, robots=8)
    kinds = [station.kind for station in site.stations.values()]
    assert (kinds.count("parking"), kinds.count("charger")) == (6, 2)
    loads = np.array([site.point_of(name) for name, station in site.stations.items() if station.kind == "load"])
    assert len(loads) >= 6
    assert (HALL.clearance(loads) < 1.7).all()


def test_given_stations_are_kept_exactly():
    spots = {"a": Spot((14.03, 3.07)), "b": Spot((14.5, 3.4)), "c": Spot((1, 12))}
    spots["home"] = Spot((24.5, 1.5), StationKind.CHARGER, heading=1.0)
    site = generate(HALL, spots)
    for name, spot in spots.items():
        assert (site.point_of(name), *site.stations[name][1:]) == (pytest.approx(spot.point), *spot[1:])
    assert [station.kind for station in site.stations.values()].count("parking") == 3


def test_lanes_follow_walls_that_are_not_square_to_the_map():
    cells = ndimage.rotate(HALL.cells, -20, order=0, cval=UNKNOWN)
    site = generate(OccupancyGrid(cells, HALL.resolution, Pose(3, -4, 0.5)))
    ends = [(site.nodes[lane.start], site.nodes[lane.end]) for lane in site.lanes if lane.one_way]
    assert [math.sin(2 * (bearing(*pair) - 0.5 - math.radians(20))) for pair in ends] == pytest.approx(
        [0] * len(ends), abs=0.02
    )
    assert ends


def test_a_door_too_narrow_to_turn_in_joins_two_rooms():
    site = generate(room((9, 0, 9.3, 6), (9, 7, 9.3, 10), size=(18, 10)), {"west": Spot((2, 2)), "east": Spot((16, 2))})
    assert len(crossing(site, 9.15, 0, 10)) == 1


def test_every_door_gets_a_lane_and_none_a_bay():
    wall = (7, 0, 7.2, 2), (7, 3.3, 7.2, 10.7), (7, 12, 7.2, 14)
    site = generate(room(*wall, size=(14, 14)), robots=8)
    assert len(crossing(site, 7.1, 0, 14)) == 2
    assert all(len(cut.stations) == 1 for cut in check_site(site, AGV).cuts)


def test_a_slanting_corridor_joins_two_rooms():
    grid = room((7, 0, 15, 12), size=(22, 12))
    y, x = (np.indices(grid.cells.shape) + 0.5) * grid.resolution
    cells = np.where((abs(y - 6 - 0.7 * (x - 11)) < 0.8) & (abs(x - 11) < 5), FREE, grid.cells).astype(np.int8)
    site = generate(replace(grid, cells=cells), {"west": Spot((2, 9)), "east": Spot((20, 3))}, robots=2)
    assert len(crossing(site, 11, 0, 12)) == 1


def test_no_lane_enters_the_keepout_or_unmapped_floor():
    cells, mask = HALL.cells.copy(), np.full_like(HALL.cells, FREE)
    cells[100:160, 260:300] = UNKNOWN
    mask[:80, 260:300] = OCCUPIED
    site = generate(replace(HALL, cells=cells), keepout=replace(HALL, cells=mask))
    assert not crossing(site, 14, 0, 9)
    assert crossing(site, 14, 9, 13)


def test_a_wide_vehicle_keeps_out_of_a_narrow_aisle():
    grid = room((9, 6, 19, 7), (9, 8.2, 19, 9), size=(28, 16))
    assert crossing(generate(grid), 14, 7, 8.2)
    assert not crossing(generate(grid, robots=2, vehicle=replace(AGV, length=1.5, width=1.1)), 14, 7, 8.2)


@pytest.mark.parametrize(
    ("grid", "stations", "message"),
    [
        (HALL, {"shelf": Spot((10, 4.5))}, r"station shelf: the vehicle cannot get to \(10, 4.5\)"),
        (HALL, {"yard": Spot((-5, 4))}, "station yard"),
        (room((9, 0, 10, 10)), {"a": Spot((2, 2)), "b": Spot((4, 2)), "shut": Spot((13, 5))}, "station shut"),
        (room(size=(1, 1)), {}, "no room for a lane"),
        (room((0, 0, 16, 10)), {}, "no free cells"),
    ],
)
def test_what_cannot_be_laid_out_is_refused(grid, stations, message):
    with pytest.raises(InputError, match=message):
        generate_site(grid, AGV, stations)


def test_a_fleet_serves_a_generated_site():
    report = Simulation(trial_shift(generate(HALL), AGV, robots=3, orders=4, sensing=Sensing.IDEAL, seed=1)).run()
    assert report.delivered == 4
    assert report.closest_approach > 0


def test_beams_through_a_window_do_not_turn_the_lanes_askew():
    cells = np.pad(room(size=(12, 8)).cells, ((0, 400), (0, 400)), constant_values=UNKNOWN)
    for offset in range(0, 200, 5):
        cells[np.arange(160, 560), offset + np.arange(400) // 2] = FREE
    site = generate_site(OccupancyGrid(cells, 0.05, Pose()), AGV, {}, robots=1)
    longest = max(([site.nodes[end] for end in lane[:2]] for lane in site.lanes), key=lambda ends: math.dist(*ends))
    assert math.sin(2 * bearing(*longest)) == pytest.approx(0, abs=0.02)

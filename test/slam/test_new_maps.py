"""A robot is given another map while it works."""

from dataclasses import replace

import numpy as np

from agv_core.geometry import Pose
from agv_core.grid import UNKNOWN
from agv_nav.company import Company
from agv_nav.mcl.tiles import Tiles
from agv_nav.mcl.upkeep import Upkeep
from agv_sim.floor import Floor
from agv_sim.scenario import Fault, Publication, Sensing
from agv_sim.simulation import Simulation

from support.driving import AGV, room
from support.sites import make_scenario, make_site

OLD = room((3, 0, 16, 10))  # where the new wing now stands
WORLD = room((0, 0, 2, 3), (4, 6, 12, 7), (4, 3.2, 11, 3.6), (14, 0, 15, 6))
# Larger to the south-west, so that it has another origin.
NEW = replace(
    WORLD,
    cells=np.pad(WORLD.cells, ((20, 0), (40, 0)), constant_values=UNKNOWN),
    origin=WORLD.origin.compose(Pose(-40 * WORLD.resolution, -20 * WORLD.resolution)),
)
HERE = Pose(6.0, 5.0, 0.3)


def look_round(robot):
    floor = Floor(WORLD, AGV, {"agv": HERE}, np.random.default_rng(1))
    for _ in range(15):
        floor.advance(0.1)
        estimate = robot.update(Pose(), floor.scan("agv"))
    return estimate


def test_a_robot_that_its_old_map_had_lost_goes_on_from_its_last_pose_with_what_the_fleet_has_learned():
    robot = Upkeep(OLD, HERE, np.random.default_rng(1), Company(AGV))
    assert look_round(robot).lost
    learned = Tiles(NEW).edit((slice(0, 2), slice(0, 2)), np.zeros((2, 2), np.int8))
    robot.change_map(NEW, learned)
    estimate = look_round(robot)
    assert not estimate.lost
    assert np.allclose(estimate.pose, HERE, atol=0.02)
    assert robot.grid().cells[0, 0] == 0


def test_the_same_map_again_changes_nothing():
    robot = Upkeep(NEW, HERE, np.random.default_rng(1), Company(AGV))
    robot.change_map(replace(NEW, resolution=float(np.float32(NEW.resolution)), cells=NEW.cells.copy()), ())
    assert robot.grid() is NEW


def test_a_robot_localises_on_a_published_map_and_again_after_a_restart():
    old, new = (make_site({"a": (0, 0), "b": (5, 0)}, ["ab"], "b", "a", walls) for walls in ([], [(3, 1, 3.4, 1.4)]))
    changes = {"publish": (Publication(1.0, new),), "faults": (Fault(14.0, 1.0, power_off=("a",)),)}
    simulation = Simulation(make_scenario(old, "a", [], sensing=Sensing.LIDAR, **changes), seed=1)
    for time, site in ((0.5, old), (13.0, new), (18.0, new)):
        while simulation.now < time:
            simulation.step()
        navigator = simulation.machines["a"].navigator
        assert navigator.localiser.grid().is_like(site.grid)
        assert not navigator.status().lost

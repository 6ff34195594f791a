import math
from dataclasses import replace

import numpy as np
import pytest

from agv_core.geometry import Pose, Twist
from agv_core.sensors import Odometry
from agv_nav.motion import STILL
from agv_nav.navigator import Halt, Navigator
from agv_nav.safety import ProtectiveStop
from agv_nav.surroundings import Surroundings
from agv_sim.floor import Floor
from agv_sim.lidar import Lidar
from agv_sim.outages import Failure

from support.driving import AGV, START, course, drive, hall, least_gap, rig_in

STRAIGHT = course((2, 5), (14, 5))
NOSE = AGV.length / 2


def allowed(command, *points, loaded=False):
    stop = ProtectiveStop(AGV)
    stop.loaded = loaded
    return stop.limit(command, np.array(points), 0.1)


@pytest.mark.parametrize("gap", [0.2, 0.5, 1.0, 1.8])
def test_the_robot_can_halt_within_half_the_gap(gap):
    speed = allowed(Twist(1.5, 0.0), (NOSE + gap, 0.1)).speed
    assert 0.2 * gap < 0.1 * speed + speed**2 / (2 * AGV.max_decel) < gap / 2


def test_a_load_lengthens_the_zone():
    assert allowed(Twist(1.5, 0.0), (1.5, 0.0), loaded=True) < allowed(Twist(1.5, 0.0), (1.5, 0.0))


def test_only_what_lies_on_the_arc_counts():
    assert allowed(Twist(1.0, 0.0), (0.9, 0.6)) == Twist(1.0, 0.0)
    slowed = allowed(Twist(1.0, 1.0), (0.9, 0.6))
    assert slowed.speed == slowed.turn_rate < 1


@pytest.mark.parametrize("point", [(NOSE + 0.01, 0.0), (NOSE + 0.005, 0.28), (0.2, AGV.width / 2 + 0.01)])
def test_backing_away_is_never_prevented(point):
    assert allowed(Twist(-0.5, 0.0), point) == Twist(-0.5, 0.0)
    assert allowed(Twist(0.5, 0.5), point) == STILL


@pytest.mark.parametrize("seed", range(4))
def test_no_commands_drive_the_robot_into_what_it_sees(seed):
    rng = np.random.default_rng(seed)
    rig, stop = rig_in(start=Pose(8.0, 5.0, 0.0), seed=seed), ProtectiveStop(AGV)
    floor = rig.floor
    floor.obstacles += [
        (8 + 2.5 * math.cos(k / 4), 5 + 2.5 * math.sin(k / 4), rng.uniform(0.1, 0.5)) for k in range(25)
    ]
    for tick in range(600):
        if tick % 20 == 0:
            wanted = Twist(rng.uniform(-1.5, 1.5), rng.choice([0.0, rng.uniform(-1.2, 1.2)]))
        floor.command("agv", stop.limit(wanted, floor.scan("agv").points, 0.1))
        floor.advance(0.1)
        rig.trail.append(rig.pose)
    assert 0 < least_gap(rig, floor.obstacles) < 0.2


@pytest.mark.parametrize("failure", Failure)
@pytest.mark.parametrize(("sensor", "reason"), [("lidar", Halt.STALE_RANGES), ("odometry", Halt.STALE_ODOMETRY)])
def test_a_stale_or_frozen_sensor_halts_the_robot_until_it_is_mended(sensor, reason, failure):
    rig = rig_in()
    drive(rig, STRAIGHT, 2)
    rig.floor.fail("agv", sensor, failure)
    rig.run(0.3)
    assert rig.navigator.halted is reason
    rig.run(3)
    assert rig.navigator.halted is reason
    assert rig.floor.twist("agv") == STILL
    assert not rig.navigator.status().blocked
    rig.floor.fail("agv", sensor, None)
    assert drive(rig, STRAIGHT)


@pytest.mark.parametrize("failure", Failure)
def test_on_sonar_alone_a_stale_or_frozen_sonar_halts_the_robot(failure):
    rig = rig_in(sonar=True)
    rig.floor.obstacles.append((5.0, 5.6, 0.5))
    rig.run(2)
    rig.floor.fail("agv", "lidar", Failure.DEAD)
    drive(rig, STRAIGHT, 2)
    assert rig.navigator.halted is None
    rig.floor.fail("agv", "sonar", failure)
    rig.run(0.3)
    assert rig.navigator.halted is Halt.STALE_RANGES
    rig.run(2)
    assert rig.floor.twist("agv") == STILL
    rig.floor.fail("agv", "sonar", None)
    rig.run(0.3)
    assert rig.navigator.halted is None


def test_every_scanner_counts_and_has_to_keep_reporting():
    navigator, floor = Navigator(AGV, None), Floor(hall(), AGV, {"agv": START}, np.random.default_rng(1))
    navigator.follow(STRAIGHT)

    def step(*scans):
        navigator.on_odometry(floor.true_odometry("agv"))
        for scan in scans:
            navigator.on_scan(scan)
        navigator.step(floor.now)
        floor.advance(0.3)
        return navigator.halted

    low = replace(floor.scan("agv"), scanner="low", ranges=np.full(360, NOSE + 0.1))
    assert step(low, floor.scan("agv")) is Halt.OBSTACLE
    assert step(floor.scan("agv")) is Halt.STALE_RANGES


def test_what_passes_into_a_scanners_blind_sector_is_remembered():
    seen, rng = Surroundings(), np.random.default_rng(1)
    floor = Floor(hall(), AGV, {"agv": START}, rng, Lidar(beams=181, first_angle=-math.pi / 2))
    floor.obstacles.append((3.0, 5.0, 0.1))
    floor.command("agv", Twist(0.0, 1.0))
    while abs(floor.pose("agv").yaw) < 3:
        floor.advance(0.1)
        seen.on_scan(floor.scan("agv"), floor.pose("agv"))
    assert np.hypot(*(seen.points(floor.pose("agv"), floor.now) - (-0.9, 0)).T).min() < 0.15


def test_the_emergency_stop_holds_until_it_is_released():
    rig = rig_in()
    drive(rig, STRAIGHT, 2)
    rig.navigator.emergency_stop(True)
    rig.run(2)
    assert (rig.navigator.halted, rig.floor.twist("agv")) == (Halt.EMERGENCY_STOP, STILL)
    rig.navigator.emergency_stop(False)
    assert drive(rig, STRAIGHT)


def test_odometry_that_is_not_a_number_is_no_odometry():
    navigator = Navigator(AGV, None)
    navigator.follow(STRAIGHT)
    navigator.on_odometry(Odometry(0.0, Pose(math.nan), Twist()))
    assert (navigator.step(0.0), navigator.halted) == (STILL, Halt.STALE_ODOMETRY)

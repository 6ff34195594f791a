"""Where the things that move round the robot will get to, even if they brake now.

The protective stop looks only along the robot's own way, and would see another that crosses it too late.
Nor can it know that somebody who walks or waits beside that way is about to turn into it.
"""

import math
from collections import defaultdict, deque

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Pose
from agv_core.sensors import Scan
from agv_core.vehicle import Vehicle
from agv_nav.motion import stoppable_speed
from agv_nav.surroundings import NOTHING

SPAN = 0.15  # s, at least, between the two scans that are compared
LONGEST_SPAN = 0.6  # s
INTRUSION = 0.05  # m into what was empty space, by which a return shows that it has moved
FASTEST = 2.0  # times the robot's own top speed; anything quicker has only come into view
REACTION = 0.35  # s before a mover starts to brake
STEPS = 5  # points along each return's way
WALK = 1.2  # m/s at which anything that has moved may set off, in any direction
NOTICE = 0.3  # s from then until the robot brakes
BRUSH_PAST = 0.35  # m/s at which the robot passes what is too close to give any notice
BRISK = 0.7  # m/s; what seems to move more slowly may be an error in the robot's own motion
SLIVER = 0.08  # m across; less is an edge that has come into view
RESTLESS_FOR = 2.5  # s since it was last seen to move
STRIDE = 0.2  # m within which a return of the next scan is the same thing


class Movers:
    def __init__(self, vehicle: Vehicle) -> None:
        """Movers are taken to brake as this vehicle does."""
        self._braking, self._fastest = float(vehicle.max_decel), FASTEST * vehicle.max_speed
        self._reach = 2 * (vehicle.radius + _stopping_distance(float(vehicle.max_speed), self._braking))
        self._half = vehicle.length / 2, vehicle.width / 2
        self._scans: defaultdict[str, deque[tuple[Scan, Pose]]] = defaultdict(deque)
        self._ways: dict[str, tuple[Floats, Pose, float]] = {}
        self._restless: dict[str, tuple[Floats, Floats, Pose, float]] = {}  # returns, and when each last moved

    def on_scan(self, scan: Scan, pose: Pose) -> None:
        scans = self._scans[scan.scanner]
        scans.append((scan, pose))
        while len(scans) > 1 and not 0 <= scan.stamp - scans[1][0].stamp < SPAN:
            scans.popleft()
        earlier, earlier_pose = scans[0]
        if not (SPAN <= (span := scan.stamp - earlier.stamp) <= LONGEST_SPAN and earlier.angle_step):
            return
        there, brisk = pose.relative(earlier_pose), []
        if len(come := self._unseen_by(earlier, there, scan)):
            origins = _nearest(come, there.transform(earlier.points))
            self._ways[scan.scanner] = _ways(come, origins, span, self._fastest, self._braking), pose, scan.stamp
            brisk.append(_brisk(come, origins, span, self._fastest, float(scan.angle_step)))
        if len(gone := self._unseen_by(scan, earlier_pose.relative(pose), earlier)):
            gone = there.transform(gone)
            brisk.append(_brisk(_nearest(gone, scan.points), gone, span, self._fastest, float(scan.angle_step)))
        if brisk or self._restless:
            self._keep_track(scan, pose, np.concatenate([NOTHING, *brisk]))

    def speed_limit(self, pose: Pose, now: float, reverse: bool) -> float:
        """At which the robot could still halt for any of them that stepped into its way."""
        limit = math.inf
        for points, _, seen_from, stamp in self._restless.values():
            if now - stamp < LONGEST_SPAN:
                here = pose.relative(seen_from).transform(points)
                limit = min(limit, *(self._passing_speed(x, y) for x, y in (-here if reverse else here).tolist()))
        return limit

    def positions(self, pose: Pose, now: float) -> Floats:
        """Of those that have lately moved, in the frame of a robot at this pose."""
        fresh = [(points, there) for points, _, there, stamp in self._restless.values() if now - stamp < LONGEST_SPAN]
        return np.concatenate([pose.relative(there).transform(points) for points, there in fresh] or [NOTHING])

    @property
    def are_any(self) -> bool:
        return bool(self._restless)

    def add_to(self, points: Floats, pose: Pose, now: float) -> Floats:
        """These points, and some along the movers' ways, in the frame of a robot at this pose."""
        self._ways = {scanner: way for scanner, way in self._ways.items() if now - way[2] < SPAN}
        ways = [pose.relative(seen_from).transform(way) for way, seen_from, _ in self._ways.values()]
        return np.concatenate([points, *ways]) if ways else points

    def _unseen_by(self, witness: Scan, witness_pose: Pose, scan: Scan) -> Floats:
        """The returns of a scan that lie where another, from this pose in its frame, shows empty space."""
        x, y, yaw = map(float, witness_pose.compose(witness.mount))
        ranges, step = np.asarray(witness.ranges, np.float64), float(witness.angle_step)
        return _intruders(scan.points, self._reach, x, y, yaw + witness.first_angle, step, ranges)

    def _keep_track(self, scan: Scan, pose: Pose, moved: Floats) -> None:
        """What stands for a moment is known by being where it just was."""
        points, moved_at = moved, np.full(len(moved), float(scan.stamp))
        if earlier := self._restless.pop(scan.scanner, None):
            lately = scan.stamp - earlier[1] < RESTLESS_FOR
            points = np.concatenate([points, pose.relative(earlier[2]).transform(earlier[0][lately])])
            moved_at = np.concatenate([moved_at, earlier[1][lately]])
        if len(points) and (found := np.isfinite(stamps := _latest_near(scan.points, points, moved_at))).any():
            self._restless[scan.scanner] = scan.points[found], stamps[found], pose, scan.stamp

    def _passing_speed(self, x: float, y: float) -> float:
        """Either the robot can halt short of the point, or it has all but halted before that is in its way."""
        ahead, aside = x - self._half[0], abs(y) - self._half[1]
        if ahead < 0:
            return math.inf
        in_time = BRUSH_PAST + self._braking * max(aside / WALK - NOTICE, 0.0)
        return max(in_time, stoppable_speed(ahead, self._braking, NOTICE))


@kernel
def _latest_near(points: Floats, known: Floats, stamps: Floats) -> Floats:
    """For each point, the latest stamp of the known ones within a stride of it."""
    latest = np.full(len(points), -np.inf)
    for i in range(len(points)):
        for j in range(len(known)):
            if (points[i, 0] - known[j, 0]) ** 2 + (points[i, 1] - known[j, 1]) ** 2 < STRIDE**2:
                latest[i] = max(latest[i], stamps[j])
    return latest


@kernel
def _stopping_distance(speed: float, braking: float) -> float:
    return speed * REACTION + speed**2 / (2 * braking)


@kernel
def _intruders(
    points: Floats, reach: float, x: float, y: float, first_angle: float, angle_step: float, ranges: Floats
) -> Floats:
    found, count = np.empty_like(points), 0
    for i in range(len(points)):
        dx, dy = points[i, 0] - x, points[i, 1] - y
        distance = math.sqrt(dx * dx + dy * dy)
        if distance < reach:
            beam = int((math.atan2(dy, dx) - first_angle) / angle_step % (math.tau / abs(angle_step)))
            is_new = beam < len(ranges)
            for beside in range(beam - 1, beam + 3):
                is_new = is_new and ranges[beside % len(ranges)] > distance + INTRUSION
            if is_new:
                found[count, 0], found[count, 1] = points[i, 0], points[i, 1]
                count += 1
    return found[:count]


@kernel
def _nearest(points: Floats, others: Floats) -> Floats:
    """For each point the nearest of the others, which is taken to be the same thing at another time."""
    found = points.copy()
    for i in range(len(points)):
        least = np.inf
        for j in range(len(others)):
            square = (points[i, 0] - others[j, 0]) ** 2 + (points[i, 1] - others[j, 1]) ** 2
            if square < least:
                least, found[i, 0], found[i, 1] = square, others[j, 0], others[j, 1]
    return found


@kernel
def _brisk(points: Floats, origins: Floats, span: float, fastest: float, angle_step: float) -> Floats:
    """Those that have surely moved, unless they are only a sliver."""
    found, count, across = np.empty_like(points), 0, 0.0
    for i in range(len(points)):
        if BRISK < math.hypot(points[i, 0] - origins[i, 0], points[i, 1] - origins[i, 1]) / span < fastest:
            found[count, 0], found[count, 1] = points[i, 0], points[i, 1]
            count, across = count + 1, across + math.hypot(points[i, 0], points[i, 1]) * abs(angle_step)
    return found[: count if across > SLIVER else 0]


@kernel
def _ways(points: Floats, origins: Floats, span: float, fastest: float, braking: float) -> Floats:
    ways, count = np.empty((STEPS * len(points), 2)), 0
    for i in range(len(points)):
        dx, dy = points[i, 0] - origins[i, 0], points[i, 1] - origins[i, 1]
        shift = math.sqrt(dx * dx + dy * dy)
        if INTRUSION < shift < fastest * span:
            for step in range(1, STEPS + 1):
                scale = _stopping_distance(shift / span, braking) / shift * step / STEPS
                ways[count, 0], ways[count, 1] = points[i, 0] + scale * dx, points[i, 1] + scale * dy
                count += 1
    return ways[:count]

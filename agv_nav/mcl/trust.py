"""Whether the tracked pose is to be believed, and the search for a better one while that is in doubt."""

import math
from collections.abc import Callable
from enum import Enum, auto

from agv_core.geometry import Floats, Pose
from agv_nav.mcl.agreement import ON_MOVED_WALL, ON_WALL, outdoes
from agv_nav.mcl.search import RIVAL_FACTOR, Place, Search, same_place
from agv_nav.mcl.settings import MonteCarloSettings

BEYOND_DOUBT = 0.98  # agreement
PLAUSIBLE = 0.5  # agreement that bears out a doubtful start, where no other place fits better
SLOW_DROP = 0.35  # in agreement since the last search, which starts another


class State(Enum):
    UNCHECKED = auto()  # a pose was given, and scans have yet to bear it out
    TRACKING = auto()
    LOST = auto()


class Trust:
    def __init__(
        self, has_pose: bool, doubtful: bool, settings: MonteCarloSettings, new_search: Callable[[], Search]
    ) -> None:
        self.state = State.UNCHECKED if has_pose else State.LOST
        self.agreement = 1.0  # of the latest scan with the map
        self.search = None if has_pose and not doubtful else new_search()
        self._doubtful = doubtful
        self._has_pose, self._settings, self._new_search = has_pose, settings, new_search
        self._peak = 0.0  # of the agreement since the last search
        self._to_beat = BEYOND_DOUBT  # the agreement with which a search overrules odometry
        self._poor_since = math.inf  # the stamp since which scans have disagreed with the map

    def judge(self, agreement_within: Callable[[float], float], stamp: float) -> None:
        """Lasting disagreement means lost. A sudden drop only starts a search: a like aisle would cause no more."""
        settings, before = self._settings, self.agreement
        agreement = self.agreement = agreement_within(ON_WALL)
        poor, sudden = agreement < settings.lost_below, agreement < before - settings.sudden_drop
        # Between racks that have moved, the fit fades little by little, and what is seen still lies near the walls.
        if poor and not sudden and self.state is State.TRACKING and self._poor_since == math.inf:
            poor = agreement_within(ON_MOVED_WALL) < settings.found_above
        self._poor_since = min(self._poor_since, stamp) if poor else math.inf
        if stamp - self._poor_since >= settings.lost_after:
            self.state = State.LOST
        if self.search and not (sudden and self.state is State.TRACKING):
            return
        self._peak = max(self._peak, agreement)
        if poor or sudden or agreement < self._peak - SLOW_DROP:
            self.search, self._peak = self._new_search(), 0.0
            self._to_beat = max(before - settings.sudden_drop, settings.found_above) if sudden else BEYOND_DOUBT
        else:
            self.state = State.TRACKING

    def better_pose(self, pose: Pose, step: Pose, mount: Pose, points: Floats) -> Pose | None:
        """Search on, if in doubt. Returns a pose to start again from, once there is one."""
        if self.search is None:
            return None
        self.search.update(step, mount, points, pose if self._has_pose else None)
        if self.state is State.LOST:
            if found := self.search.winner():
                self.state, self.search, self._has_pose, self._poor_since = State.TRACKING, None, True, math.inf
            return found
        if self.state is State.UNCHECKED:
            return self._check_start(self.search, pose, points)
        if self._is_beaten_by(best := self.search.places[0]):
            if same_place(best.pose, pose):
                return best.pose  # the wheels slipped
            self.state = State.LOST
        elif self.search.complete and self._poor_since == math.inf:
            self.search = None
        return None

    def _check_start(self, search: Search, pose: Pose, points: Floats) -> Pose | None:
        best = search.places[0]
        near = next((place for place in search.places if same_place(place.pose, pose)), None)
        if near and outdoes(near.agreement, self.agreement, 1.0) and search.check.supersedes(near.pose, pose, points):
            return near.pose
        if not search.complete or self._poor_since < math.inf:
            return None
        if self._doubtful:
            fits = self.agreement >= (PLAUSIBLE if best is near else self._settings.found_above)
            holds = fits and (best is near or not outdoes(best.agreement, self.agreement, 1.0))
        else:
            holds = best is near or not self._is_beaten_by(best)
        self.state, self.search = (State.TRACKING, None) if holds else (State.LOST, search)
        return None

    def _is_beaten_by(self, place: Place) -> bool:
        return place.agreement >= self._to_beat and outdoes(place.agreement, self.agreement, RIVAL_FACTOR)

"""Aligns two sets of surfels from a poor guess: each pair that faces alike votes for the shift that would join it."""

import math

import numpy as np
from numpy.typing import NDArray

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Pose
from agv_nav.slam.surfels import Surfels, placed

WINDOW = 6.0  # m to each side of the guess
CELL = 0.2  # m
TURNS = np.linspace(-0.3, 0.3, 21)  # rad from the guess
VOTERS = 150  # about how many surfels vote
FACING = 0.95  # the least cosine between the normals of a pair
LEAST_SUPPORT = 0.35  # the share of the voters that must agree
RIVAL_DISTANCE = 0.8  # m from the winner, beyond which a pose is another answer
RIVAL_SUPPORT = 0.8  # of the winner's votes. A rival with more makes it a tie.


def align(surfels: Surfels, target: Surfels, guess: Pose) -> Pose | None:
    """Roughly where the surfels' frame lies in the target's. None if that is unclear, as along a bare corridor."""
    voters = surfels[:: max(1, len(surfels) // VOTERS)].copy()
    votes = _vote(voters, target, guess.x, guess.y, guess.yaw + TURNS)
    turn, row, column = np.unravel_index(votes.argmax(), votes.shape)
    rows, columns = np.indices(votes.shape[1:])
    rival = votes[:, np.hypot(rows - row, columns - column) * CELL > RIVAL_DISTANCE].max()
    if votes.max() <= LEAST_SUPPORT * len(voters) or rival > RIVAL_SUPPORT * votes.max():
        return None
    return Pose(float(guess.x + column * CELL - WINDOW), float(guess.y + row * CELL - WINDOW), guess.yaw + TURNS[turn])


@kernel
def _vote(voters: Surfels, target: Surfels, x: float, y: float, yaws: Floats) -> NDArray[np.int32]:
    """[yaw, row, column]. A vote covers the four poses round it, and a voter counts once for each."""
    side = round(2 * WINDOW / CELL) + 2
    votes = np.zeros((len(yaws), side, side), np.int32)
    last_voter = np.full((len(yaws), side, side), -1, np.int32)
    for turn, yaw in enumerate(yaws):
        for voter in range(len(voters)):
            at_x, at_y, normal_x, normal_y = placed(voters, voter, x, y, math.cos(yaw), math.sin(yaw))
            for other in range(len(target)):
                if normal_x * target[other, 2] + normal_y * target[other, 3] < FACING:
                    continue
                dx, dy = target[other, 0] - at_x, target[other, 1] - at_y
                if abs(dx) >= WINDOW or abs(dy) >= WINDOW:
                    continue
                row, column = int((dy + WINDOW) / CELL), int((dx + WINDOW) / CELL)
                for corner in range(4):
                    cell = (turn, row + corner // 2, column + corner % 2)
                    votes[cell] += last_voter[cell] != voter
                    last_voter[cell] = voter
    return votes

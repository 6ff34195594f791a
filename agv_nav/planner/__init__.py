"""Driving to a pose where there are no lanes."""

from agv_nav.planner.goal import GoalDriver

__all__ = ["GoalDriver"]

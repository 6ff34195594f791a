import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agv_core.geometry import Pose, wrap

coordinates = st.floats(-100, 100)
poses = st.builds(Pose, coordinates, coordinates, st.floats(-3, 3))


@given(poses, poses)
def test_relative_undoes_compose(frame, local):
    assert frame.relative(frame.compose(local)) == pytest.approx(local, abs=1e-9)


@given(poses, poses)
def test_points_transform_as_poses_do(frame, local):
    assert frame.transform(np.array([local.point]))[0] == pytest.approx(frame.compose(local).point, abs=1e-9)


@given(st.floats(-100, 100))
def test_wrapping_keeps_the_direction(angle):
    assert abs(wrap(angle)) <= np.pi
    assert np.exp(1j * wrap(angle)) == pytest.approx(np.exp(1j * angle))

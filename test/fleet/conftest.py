import pytest

from support.console import running_fleet


@pytest.fixture
def fleet():
    with running_fleet() as running:
        yield running


@pytest.fixture
def api(fleet):
    return fleet[0]


@pytest.fixture
def world(fleet):
    return fleet[1]

from xml.etree import ElementTree

import numpy as np
import shapely
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from agv_core.geometry import Pose
from agv_core.grid import OCCUPIED, OccupancyGrid
from agv_core.site import Lane, Site, Station
from agv_core.vehicle import Vehicle
from agv_sim.gazebo.meshes import wall_outlines
from agv_sim.gazebo.topics import CLOCK, read_topics, write_topics
from agv_sim.gazebo.world import write_world


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_the_walls_cover_the_occupied_cells_exactly_on_a_turned_map(occupied):
    grid = OccupancyGrid(occupied.astype(np.int8) * OCCUPIED, 0.5, Pose(3, -2, 0.7))
    walls = [shapely.Polygon(outline) for outline in wall_outlines(grid)]
    assert all(wall.exterior.is_ccw for wall in walls)
    assert np.isclose(sum(wall.area for wall in walls), occupied.sum() * 0.25)
    assert all(sum(wall.contains(shapely.Point(cell)) for wall in walls) == 1 for cell in grid.walls)


def test_the_world_has_the_vehicle_and_every_bridged_topic_and_names_only_its_own_files(tmp_path):
    grid = OccupancyGrid(np.pad(np.zeros((20, 20), np.int8), 1, constant_values=OCCUPIED), 0.5, Pose())
    site = Site(grid, {"a": (2, 2), "b": (8, 2)}, (Lane("a", "b"),), {"dock": Station("a")})
    starts = {"one": Pose(2, 2, 0), "two": Pose(8, 2, 3)}
    file = write_world(site, Vehicle(length=1.3, width=0.7), starts, tmp_path, lidar=True, top_speed=1)
    write_topics(starts, tmp_path / "topics.yaml")

    world = ElementTree.parse(file)
    assert world.findtext(".//model[@name='two']/pose").split() == ["8", "2", "0", "0", "0", "3"]
    assert world.findtext(".//model[@name='two']//collision[@name='body']//size").startswith("1.3 0.7 ")
    assert {uri.text for uri in world.iter("uri")} == {str(mesh) for mesh in tmp_path.glob("*.obj")}
    in_world = {element.text for element in world.iter() if element.tag.endswith("topic")}
    assert {topic.topic_name for topic in read_topics(tmp_path / "topics.yaml")} == in_world | {CLOCK.topic_name}

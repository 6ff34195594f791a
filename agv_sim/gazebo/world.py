"""A site as a Gazebo world: the map's walls, the lanes and stations painted on the floor, and the robots."""

from colorsys import hsv_to_rgb
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, indent

from agv_core.geometry import Floats, Pose
from agv_core.site import Site, StationKind
from agv_core.vehicle import Vehicle
from agv_sim.gazebo.meshes import square, stripe, wall_outlines, write_prisms
from agv_sim.gazebo.model import agv_model
from agv_sim.gazebo.sdf import SOLID, at, shape, system, tag, visual

WORLD = "site"
STEP = 0.025  # s of physics, and the period of /clock
WALL_HEIGHT = 1.2  # m
PAINT = {
    StationKind.LOAD: (0.95, 0.75, 0.2),
    StationKind.PARKING: (0.45, 0.6, 0.8),
    StationKind.CHARGER: (0.35, 0.7, 0.4),
}


def write_world(
    site: Site, vehicle: Vehicle, starts: dict[str, Pose], folder: Path, *, lidar: bool, top_speed: float
) -> Path:
    """Write the world and its meshes. `top_speed` is the most simulated seconds to a real one."""
    robots = [
        agv_model(name, vehicle, pose, hsv_to_rgb(0.6 + index / len(starts), 0.85, 0.85), lidar)
        for index, (name, pose) in enumerate(starts.items())
    ]
    building = tag("link", *_floor(site), *_walls(site, folder), *_paint(site, folder), name="building")
    world = tag(
        "world",
        tag("physics", name="physics", type="dart", max_step_size=STEP, real_time_factor=top_speed),
        *map(system, ("physics", "scene-broadcaster", "user-commands", "imu")),
        system("sensors", render_engine="ogre2"),
        tag("scene", ambient=(0.7, 0.7, 0.7, 1), background=(0.9, 0.92, 0.95, 1), grid="false"),
        tag("light", name="sun", type="directional", direction=(0.3, 0.5, -1), diffuse=(1, 1, 1, 1), cast_shadows=1),
        tag("model", building, name="building", static=1),
        *robots,
        name=WORLD,
    )
    document = Element("sdf", version="1.9")
    document.append(world)
    indent(document)
    ElementTree(document).write(file := folder / "world.sdf", encoding="utf-8", xml_declaration=True)
    return file


def _floor(site: Site) -> list[Element]:
    width, depth = site.grid.size
    middle = site.grid.origin.compose(Pose(width / 2, depth / 2))
    slab, pose = shape("box", size=(width, depth, 0.2)), at(middle.x, middle.y, -0.1, yaw=middle.yaw)
    return [tag("collision", slab, name="floor", pose=pose), visual("floor", slab, (0.6, 0.6, 0.6), pose)]


def _walls(site: Site, folder: Path) -> list[Element]:
    if not (outlines := wall_outlines(site.grid)):
        return []
    mesh = _mesh(outlines, WALL_HEIGHT, folder / "walls.obj")
    return [tag("collision", mesh, name="walls"), visual("walls", mesh, (0.3, 0.38, 0.5), flags=SOLID)]


def _paint(site: Site, folder: Path) -> list[Element]:
    lanes = [stripe(site.nodes[lane.start], site.nodes[lane.end], 0.06) for lane in site.lanes]
    visuals = [visual("lanes", _mesh(lanes, 0.002, folder / "lanes.obj"), (0.95, 0.95, 0.95))]
    for kind, colour in PAINT.items():
        if pads := [
            square(site.nodes[station.node], 1.0) for station in site.stations.values() if station.kind is kind
        ]:
            visuals.append(visual(kind, _mesh(pads, 0.004, folder / f"{kind}.obj"), colour))
    return visuals


def _mesh(outlines: list[Floats], height: float, file: Path) -> Element:
    write_prisms(outlines, height, file)
    return shape("mesh", uri=file.resolve())

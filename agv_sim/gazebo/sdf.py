"""SDFormat elements, written as nested calls."""

from xml.etree.ElementTree import Element

Colour = tuple[float, float, float]

SOLID = 1  # visibility flags: a lidar sees only what is solid, and a camera sees everything
DECORATION = 2
ORIGIN = (0.0,) * 6


def tag(kind: str, *children: Element, name: str | None = None, type: str | None = None, **values: object) -> Element:
    """`name` and `type` become attributes, and other keywords become children that hold text."""
    element = Element(kind, {key: value for key, value in (("name", name), ("type", type)) if value is not None})
    element.extend([*(text(key, value) for key, value in values.items()), *children])
    return element


def text(kind: str, value: object) -> Element:
    element = Element(kind)
    element.text = " ".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return element


def system(name: str, **values: object) -> Element:
    """One of Gazebo's own plugins, such as `diff-drive`."""
    plugin = tag("plugin", name=f"gz::sim::systems::{name.title().replace('-', '')}", type=None, **values)
    plugin.set("filename", f"gz-sim-{name}-system")
    return plugin


def shape(kind: str, **sizes: object) -> Element:
    return tag("geometry", tag(kind, name=None, type=None, **sizes))


def at(x: float = 0, y: float = 0, z: float = 0, roll: float = 0, yaw: float = 0) -> tuple[float, ...]:
    return x, y, z, roll, 0, yaw


def visual(
    name: str, geometry: Element, colour: Colour, pose: tuple[float, ...] = ORIGIN, flags: int = DECORATION
) -> Element:
    material = tag("material", ambient=(*colour, 1), diffuse=(*colour, 1))
    return tag("visual", geometry, material, name=name, pose=pose, visibility_flags=flags)
